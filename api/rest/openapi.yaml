openapi: 3.0.3
info:
  title: Freshet
  version: 0.1.0
  description: |
    Freshet's REST API. The catalog and the documents follow the Cosmos DB for NoSQL gateway protocol; docs/rest.md is the guide.
    The requests below /console are private to that page, and are not described.
  license: {name: Apache-2.0}
servers:
  - url: http://127.0.0.1:8081
security:
  - bearer: []
  - signature: []
tags:
  - {name: Catalog, description: Databases and containers}
  - {name: Documents}
  - {name: Feed}
  - {name: Lake}
  - {name: SQL}
  - {name: Node}
  - {name: Cluster}
  - {name: Keys, description: These need a master key}
  - {name: Cosmos DB, description: What its SDKs ask for}
  - {name: Unity Catalog, description: 'The read-only part, by which Spark and Polars find tables'}
  - {name: Unsupported}

paths:
  /dbs:
    get:
      tags: [Catalog]
      operationId: listDatabases
      summary: List the databases
      parameters:
        - {$ref: '#/components/parameters/maxItemCount'}
        - {$ref: '#/components/parameters/continuation'}
      responses:
        '200':
          description: One page
          headers:
            x-ms-continuation: {$ref: '#/components/headers/x-ms-continuation'}
          content:
            application/json: {schema: {$ref: '#/components/schemas/DatabasePage'}}
        default: {$ref: '#/components/responses/Failure'}
    post:
      tags: [Catalog]
      operationId: createDatabase
      summary: Create a database, or query the databases
      parameters:
        - {$ref: '#/components/parameters/throughput'}
        - {$ref: '#/components/parameters/autoscale'}
        - {$ref: '#/components/parameters/isQuery'}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/NewDatabase'}}
          application/query+json: {schema: {$ref: '#/components/schemas/Query'}}
      responses:
        '200': {$ref: '#/components/responses/Rows'}
        '201': {$ref: '#/components/responses/Database'}
        default: {$ref: '#/components/responses/Failure'}

  /dbs/{db}:
    parameters:
      - &db {$ref: '#/components/parameters/db'}
    get:
      tags: [Catalog]
      operationId: readDatabase
      summary: Read a database
      parameters:
        - {$ref: '#/components/parameters/ifNoneMatch'}
      responses:
        '200': {$ref: '#/components/responses/Database'}
        '304': {$ref: '#/components/responses/NotModified'}
        default: {$ref: '#/components/responses/Failure'}
    delete:
      tags: [Catalog]
      operationId: dropDatabase
      summary: Drop a database with its containers
      parameters:
        - {$ref: '#/components/parameters/ifMatch'}
        - {$ref: '#/components/parameters/confirm'}
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}

  /dbs/{db}/colls:
    parameters: [*db]
    get:
      tags: [Catalog]
      operationId: listContainers
      summary: List the containers
      parameters:
        - {$ref: '#/components/parameters/maxItemCount'}
        - {$ref: '#/components/parameters/continuation'}
      responses:
        '200':
          description: One page
          headers:
            x-ms-continuation: {$ref: '#/components/headers/x-ms-continuation'}
          content:
            application/json: {schema: {$ref: '#/components/schemas/ContainerPage'}}
        default: {$ref: '#/components/responses/Failure'}
    post:
      tags: [Catalog]
      operationId: createContainer
      summary: Create a container, or query the containers
      parameters:
        - {$ref: '#/components/parameters/throughput'}
        - {$ref: '#/components/parameters/autoscale'}
        - {$ref: '#/components/parameters/isQuery'}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/Container'}}
          application/query+json: {schema: {$ref: '#/components/schemas/Query'}}
      responses:
        '200': {$ref: '#/components/responses/Rows'}
        '201': {$ref: '#/components/responses/Container'}
        default: {$ref: '#/components/responses/Failure'}

  /dbs/{db}/colls/{container}:
    parameters:
      - *db
      - &container {$ref: '#/components/parameters/container'}
    get:
      tags: [Catalog]
      operationId: readContainer
      summary: Read a container's definition
      parameters:
        - {$ref: '#/components/parameters/ifNoneMatch'}
        - {name: x-ms-documentdb-populatequotainfo, in: header, schema: {type: boolean}, description: Ask for the header x-ms-resource-usage}
      responses:
        '200': {$ref: '#/components/responses/Container'}
        '304': {$ref: '#/components/responses/NotModified'}
        default: {$ref: '#/components/responses/Failure'}
    put:
      tags: [Catalog]
      operationId: replaceContainer
      summary: Replace a container's definition
      description: A member that is left out returns to its default, unless it cannot change.
      parameters:
        - {$ref: '#/components/parameters/ifMatch'}
        - {$ref: '#/components/parameters/confirm'}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/Container'}}
      responses:
        '200': {$ref: '#/components/responses/Container'}
        default: {$ref: '#/components/responses/Failure'}
    delete:
      tags: [Catalog]
      operationId: dropContainer
      summary: Drop a container
      parameters:
        - {$ref: '#/components/parameters/ifMatch'}
        - {$ref: '#/components/parameters/confirm'}
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}

  /dbs/{db}/colls/{container}/undrop:
    parameters: [*db, *container]
    post:
      tags: [Catalog]
      operationId: undropContainer
      summary: Bring a dropped container back
      responses:
        '200': {$ref: '#/components/responses/Container'}
        default: {$ref: '#/components/responses/Failure'}

  /dbs/{db}/colls/{container}/docs:
    parameters:
      - *db
      - *container
      - {$ref: '#/components/parameters/partitionKey'}
      - {$ref: '#/components/parameters/startEpk'}
      - {$ref: '#/components/parameters/endEpk'}
      - {$ref: '#/components/parameters/maxItemCount'}
      - {$ref: '#/components/parameters/continuation'}
      - {$ref: '#/components/parameters/consistency'}
      - {$ref: '#/components/parameters/sessionToken'}
    get:
      tags: [Documents]
      operationId: listDocuments
      summary: List the documents, or poll Cosmos DB's change feed
      parameters:
        - {name: A-IM, in: header, schema: {type: string, enum: [Incremental feed, Full-Fidelity Feed]}, description: 'Poll for latest versions, or for all'}
        - {name: If-None-Match, in: header, schema: {type: string}, description: 'When polling, the etag of the last answer, or * for now'}
        - {name: If-Modified-Since, in: header, schema: {type: string}, description: 'When polling, an HTTP date to start from'}
      responses:
        '200':
          description: One page
          headers:
            x-ms-continuation: {$ref: '#/components/headers/x-ms-continuation'}
            etag: {$ref: '#/components/headers/etag'}
          content:
            application/json: {schema: {$ref: '#/components/schemas/DocumentPage'}}
        '304': {$ref: '#/components/responses/NotModified'}
        default: {$ref: '#/components/responses/Failure'}
    post:
      tags: [Documents]
      operationId: postDocuments
      summary: Create or upsert a document, run a batch, or run a query
      description: With no header it creates the document.
      parameters:
        - {name: x-ms-documentdb-is-upsert, in: header, schema: {type: boolean}, description: Replace the document if it exists}
        - {$ref: '#/components/parameters/isQuery'}
        - {name: x-ms-cosmos-is-query-plan-request, in: header, schema: {type: boolean}, description: Answer with the plan that SDKs ask for in place of rows}
        - {name: x-ms-documentdb-populatequerymetrics, in: header, schema: {type: boolean}, description: Ask for the header x-ms-documentdb-query-metrics}
        - {name: x-ms-cosmos-populateindexmetrics, in: header, schema: {type: boolean}, description: Ask for the header x-ms-cosmos-index-utilization}
        - {name: x-ms-cosmos-is-batch-request, in: header, schema: {type: boolean}, description: The body is a batch}
        - {name: x-ms-cosmos-batch-atomic, in: header, schema: {type: boolean, default: true}, description: All of the batch or nothing}
        - {name: x-ms-cosmos-batch-continue-on-error, in: header, schema: {type: boolean}, description: Go on after a failure in a batch that is not atomic}
        - {$ref: '#/components/parameters/ifMatch'}
        - {$ref: '#/components/parameters/prefer'}
      requestBody:
        required: true
        content:
          application/json: {schema: {anyOf: [{$ref: '#/components/schemas/Document'}, {$ref: '#/components/schemas/Batch'}, {$ref: '#/components/schemas/Query'}]}}
          application/query+json: {schema: {$ref: '#/components/schemas/Query'}}
      responses:
        '200':
          description: The replaced document, the rows or the plan of a query, or the results of a batch
          headers:
            x-ms-continuation: {$ref: '#/components/headers/x-ms-continuation'}
            etag: {$ref: '#/components/headers/etag'}
          content:
            application/json: {schema: {anyOf: [{$ref: '#/components/schemas/Document'}, {$ref: '#/components/schemas/Rows'}, {$ref: '#/components/schemas/BatchResults'}, {$ref: '#/components/schemas/QueryPlan'}]}}
        '201': {$ref: '#/components/responses/Document'}
        '207': {description: An operation of the batch failed, content: {application/json: {schema: {$ref: '#/components/schemas/BatchResults'}}}}
        default: {$ref: '#/components/responses/Failure'}

  /dbs/{db}/colls/{container}/docs/{id}:
    parameters:
      - *db
      - *container
      - &id {$ref: '#/components/parameters/id'}
      - {$ref: '#/components/parameters/partitionKey'}
    get:
      tags: [Documents]
      operationId: readDocument
      summary: Read a document
      parameters:
        - {$ref: '#/components/parameters/ifNoneMatch'}
        - {$ref: '#/components/parameters/consistency'}
        - {$ref: '#/components/parameters/sessionToken'}
      responses:
        '200': {$ref: '#/components/responses/Document'}
        '304': {$ref: '#/components/responses/NotModified'}
        default: {$ref: '#/components/responses/Failure'}
    put:
      tags: [Documents]
      operationId: replaceDocument
      summary: Replace a document
      parameters:
        - {$ref: '#/components/parameters/ifMatch'}
        - {$ref: '#/components/parameters/prefer'}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/Document'}}
      responses:
        '200': {$ref: '#/components/responses/Document'}
        default: {$ref: '#/components/responses/Failure'}
    patch:
      tags: [Documents]
      operationId: patchDocument
      summary: Change parts of a document
      parameters:
        - {$ref: '#/components/parameters/ifMatch'}
        - {$ref: '#/components/parameters/prefer'}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/Patch'}}
      responses:
        '200': {$ref: '#/components/responses/Document'}
        default: {$ref: '#/components/responses/Failure'}
    delete:
      tags: [Documents]
      operationId: deleteDocument
      summary: Delete a document
      parameters:
        - {$ref: '#/components/parameters/ifMatch'}
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}

  /dbs/{db}/colls/{container}/operations/partitionkeydelete:
    parameters: [*db, *container]
    post:
      tags: [Documents]
      operationId: deleteByPartitionKey
      summary: Delete every document with a partition key
      parameters:
        - {$ref: '#/components/parameters/partitionKey'}
        - {$ref: '#/components/parameters/confirm'}
      responses:
        '200': {description: They are gone, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/Failure'}

  /dbs/{db}/colls/{container}/import:
    parameters: [*db, *container]
    post:
      tags: [Documents]
      operationId: importDocuments
      summary: Store JSON Lines
      parameters:
        - {name: upsert, in: query, schema: {type: boolean}, description: Replace documents that exist}
        - {name: keepGoing, in: query, schema: {type: boolean}, description: Go on after a bad line}
      requestBody:
        required: true
        content:
          application/x-ndjson: {schema: {type: string, format: binary}}
      responses:
        '200': {description: Every line is stored, content: {application/json: {schema: {$ref: '#/components/schemas/ImportResult'}}}}
        '207': {description: Some lines failed, content: {application/json: {schema: {$ref: '#/components/schemas/ImportResult'}}}}
        default: {$ref: '#/components/responses/Failure'}

  /dbs/{db}/colls/{container}/export:
    parameters: [*db, *container]
    get:
      tags: [Documents]
      operationId: exportDocuments
      summary: Read every document as of one moment
      responses:
        '200':
          description: JSON Lines. An error cuts the connection.
          content:
            application/x-ndjson: {schema: {type: string, format: binary}}
        default: {$ref: '#/components/responses/Failure'}

  /dbs/{db}/colls/{container}/feed:
    parameters: [*db, *container]
    get:
      tags: [Feed]
      operationId: readFeed
      summary: Stream the changes
      description: |
        An event's `id` is a token and its `data` a FeedChange. An event with no data only moves the position.
        The last event is `end`, or `error` with an Error and its `status`.
      parameters:
        - {name: from, in: query, schema: {type: string, default: beginning}, description: 'beginning, now, snapshot, an RFC 3339 time, or a token'}
        - {name: allVersions, in: query, schema: {type: boolean}, description: Superseded versions too}
        - {name: previous, in: query, schema: {type: boolean, default: true}, description: 'With allVersions, add the version before'}
        - {name: partitionKey, in: query, schema: {type: string}, description: A key or its first levels as a JSON array}
        - {name: follow, in: query, schema: {type: boolean, default: true}, description: Wait for new changes}
        - {name: group, in: query, schema: {type: string}, description: Read as a member of this consumer group}
        - {name: Last-Event-ID, in: header, schema: {type: string}, description: A token that overrides from}
      responses:
        '200':
          description: Server-Sent Events
          content:
            text/event-stream: {schema: {type: string}}
        default: {$ref: '#/components/responses/Failure'}

  /dbs/{db}/colls/{container}/groups:
    parameters: [*db, *container]
    get:
      tags: [Feed]
      operationId: listGroups
      summary: List the consumer groups
      responses:
        '200': {description: The groups, content: {application/json: {schema: {$ref: '#/components/schemas/Groups'}}}}
        default: {$ref: '#/components/responses/Failure'}

  /dbs/{db}/colls/{container}/groups/{group}:
    parameters:
      - *db
      - *container
      - {$ref: '#/components/parameters/group'}
    delete:
      tags: [Feed]
      operationId: deleteGroup
      summary: Forget a group
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}

  /dbs/{db}/colls/{container}/groups/{group}/acknowledge:
    parameters:
      - *db
      - *container
      - {$ref: '#/components/parameters/group'}
    post:
      tags: [Feed]
      operationId: acknowledge
      summary: Say how far a member has got
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/Acknowledgement'}}
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}

  /dbs/{db}/colls/{container}/groups/{group}/reset:
    parameters:
      - *db
      - *container
      - {$ref: '#/components/parameters/group'}
    post:
      tags: [Feed]
      operationId: resetGroup
      summary: Move a group
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/GroupReset'}}
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}

  /dbs/{db}/colls/{container}/schema:
    parameters: [*db, *container]
    get:
      tags: [Lake]
      operationId: readSchema
      summary: List a container's columns
      responses:
        '200': {description: The columns, content: {application/json: {schema: {$ref: '#/components/schemas/Schema'}}}}
        default: {$ref: '#/components/responses/Failure'}
    post:
      tags: [Lake]
      operationId: changeSchema
      summary: Pin or exclude a path, or infer the types again
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/SchemaChange'}}
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}

  /dbs/{db}/colls/{container}/flush:
    parameters: [*db, *container]
    post:
      tags: [Lake]
      operationId: flushContainer
      summary: Wait until the lake has a container's writes
      responses:
        '200': {description: The table, content: {application/json: {schema: {$ref: '#/components/schemas/Flushed'}}}}
        default: {$ref: '#/components/responses/Failure'}

  /flush:
    post:
      tags: [Lake]
      operationId: flush
      summary: Wait until the lake has every write
      responses:
        '200': {description: The tables, content: {application/json: {schema: {$ref: '#/components/schemas/Flushed'}}}}
        default: {$ref: '#/components/responses/Failure'}

  /dbs/{db}/colls/{container}/purge:
    parameters: [*db, *container]
    post:
      tags: [Lake]
      operationId: purge
      summary: Erase every version of some documents
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/PurgeRequest'}}
      responses:
        '200': {description: No version remains, content: {application/json: {schema: {$ref: '#/components/schemas/Purged'}}}}
        default: {$ref: '#/components/responses/Failure'}

  /sql:
    post:
      tags: [SQL]
      operationId: sql
      summary: Run a statement
      parameters:
        - {$ref: '#/components/parameters/consistency'}
        - {$ref: '#/components/parameters/sessionToken'}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/SQLRequest'}}
      responses:
        '200':
          description: The result in the form that Accept asks for. An error after the first row cuts the connection.
          headers:
            x-freshet-query-id: {$ref: '#/components/headers/x-freshet-query-id'}
          content:
            application/json: {schema: {$ref: '#/components/schemas/SQLResult'}}
            text/csv: {schema: {type: string}}
            application/vnd.apache.arrow.stream: {schema: {type: string, format: binary}}
        default: {$ref: '#/components/responses/Failure'}

  /queries:
    get:
      tags: [SQL]
      operationId: listQueries
      summary: List this node's running and recent queries
      responses:
        '200': {description: The queries, content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/QueryRecord'}}}}}
        default: {$ref: '#/components/responses/Failure'}

  /queries/{id}:
    parameters: [*id]
    delete:
      tags: [SQL]
      operationId: cancelQuery
      summary: Cancel a query
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}

  /budget:
    get:
      tags: [SQL]
      operationId: readBudget
      summary: Read the limits on bytes processed
      responses:
        '200': {description: The limits and their use, content: {application/json: {schema: {$ref: '#/components/schemas/Budget'}}}}
        default: {$ref: '#/components/responses/Failure'}
    patch:
      tags: [SQL]
      operationId: changeBudget
      summary: Set or lift limits
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/BudgetLimits'}}
      responses:
        '200': {description: The limits and their use, content: {application/json: {schema: {$ref: '#/components/schemas/Budget'}}}}
        default: {$ref: '#/components/responses/Failure'}

  /healthz:
    get:
      tags: [Node]
      operationId: health
      summary: Ask whether the node can serve
      security: []
      responses:
        '200': {description: It can. Otherwise the status is 503., content: {application/json: {schema: {type: object, required: [status], properties: {status: {type: string, enum: [ok]}}}}}}
        default: {$ref: '#/components/responses/Failure'}
    head:
      tags: [Node]
      operationId: probeHealth
      summary: The same without a body
      security: []
      responses:
        '200': {description: It can}
        default: {$ref: '#/components/responses/Failure'}

  /status:
    get:
      tags: [Node]
      operationId: status
      summary: Describe the node and its containers
      responses:
        '200': {description: The status, content: {application/json: {schema: {$ref: '#/components/schemas/Status'}}}}
        default: {$ref: '#/components/responses/Failure'}

  /metrics:
    get:
      tags: [Node]
      operationId: metrics
      summary: Read the metrics
      responses:
        '200':
          description: Prometheus text
          content:
            text/plain: {schema: {type: string}}
        default: {$ref: '#/components/responses/Failure'}

  /backup:
    get:
      tags: [Node]
      operationId: backup
      summary: Stream a backup
      responses:
        '200':
          description: A part for each file, as in docs/formats/backup.md
          content:
            multipart/mixed: {schema: {type: string, format: binary}}
        default: {$ref: '#/components/responses/Failure'}

  /cluster:
    get:
      tags: [Cluster]
      operationId: readCluster
      summary: List the members
      responses:
        '200': {description: The cluster, content: {application/json: {schema: {$ref: '#/components/schemas/Cluster'}}}}
        default: {$ref: '#/components/responses/Failure'}

  /invitation:
    get:
      tags: [Cluster]
      operationId: invite
      summary: Read what a node needs in order to join
      responses:
        '200': {description: The invitation, content: {application/json: {schema: {$ref: '#/components/schemas/Invitation'}}}}
        default: {$ref: '#/components/responses/Failure'}

  /members:
    post:
      tags: [Cluster]
      operationId: admitMember
      summary: Admit a joining node
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/Applicant'}}
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}

  /members/{id}:
    parameters: [*id]
    delete:
      tags: [Cluster]
      operationId: removeMember
      summary: Remove a member
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}

  /leader:
    put:
      tags: [Cluster]
      operationId: transferLeadership
      summary: Hand leadership over
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/LeaderChoice'}}
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}

  /keys:
    get:
      tags: [Keys]
      operationId: listKeys
      summary: List the keys without their secrets
      responses:
        '200': {description: The keys, content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Key'}}}}}
        default: {$ref: '#/components/responses/Failure'}
    post:
      tags: [Keys]
      operationId: createKey
      summary: Make a named key
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/Key'}}
      responses:
        '201': {description: The key with its secret, content: {application/json: {schema: {$ref: '#/components/schemas/Key'}}}}
        default: {$ref: '#/components/responses/Failure'}

  /keys/{name}:
    parameters:
      - &name {$ref: '#/components/parameters/name'}
    get:
      tags: [Keys]
      operationId: readKey
      summary: Read a key
      responses:
        '200': {description: The key with its secret, content: {application/json: {schema: {$ref: '#/components/schemas/Key'}}}}
        default: {$ref: '#/components/responses/Failure'}
    delete:
      tags: [Keys]
      operationId: revokeKey
      summary: Revoke a named key
      responses:
        '204': {$ref: '#/components/responses/Done'}
        default: {$ref: '#/components/responses/Failure'}

  /keys/{name}/rotate:
    parameters: [*name]
    post:
      tags: [Keys]
      operationId: rotateKey
      summary: Give a key a new secret
      responses:
        '200': {description: The key with its secret, content: {application/json: {schema: {$ref: '#/components/schemas/Key'}}}}
        default: {$ref: '#/components/responses/Failure'}

  /:
    get:
      tags: [Cosmos DB]
      operationId: readAccount
      summary: Describe the account
      responses:
        '200': {description: The account, content: {application/json: {schema: {$ref: '#/components/schemas/Account'}}}}
        default: {$ref: '#/components/responses/Failure'}

  /addresses:
    get:
      tags: [Cosmos DB]
      operationId: listAddresses
      summary: List the addresses for direct mode
      security: []
      responses:
        '200': {description: There are none, content: {application/json: {schema: {type: object, properties: {Addresss: {type: array, maxItems: 0, items: {}}, _count: {type: integer}}}}}}
        default: {$ref: '#/components/responses/Failure'}

  /dbs/{db}/colls/{container}/pkranges:
    parameters: [*db, *container]
    get:
      tags: [Cosmos DB]
      operationId: listRanges
      summary: List a container's one partition key range
      parameters:
        - {$ref: '#/components/parameters/ifNoneMatch'}
      responses:
        '200':
          description: One page
          headers:
            etag: {$ref: '#/components/headers/etag'}
          content:
            application/json: {schema: {$ref: '#/components/schemas/Rows'}}
        '304': {$ref: '#/components/responses/NotModified'}
        default: {$ref: '#/components/responses/Failure'}

  /offers:
    get:
      tags: [Cosmos DB]
      operationId: listOffers
      summary: List the throughput settings, which limit nothing
      parameters:
        - {$ref: '#/components/parameters/maxItemCount'}
        - {$ref: '#/components/parameters/continuation'}
      responses:
        '200':
          description: One page
          headers:
            x-ms-continuation: {$ref: '#/components/headers/x-ms-continuation'}
          content:
            application/json: {schema: {$ref: '#/components/schemas/OfferPage'}}
        default: {$ref: '#/components/responses/Failure'}
    post:
      tags: [Cosmos DB]
      operationId: queryOffers
      summary: Query them
      requestBody:
        required: true
        content:
          application/query+json: {schema: {$ref: '#/components/schemas/Query'}}
      responses:
        '200': {$ref: '#/components/responses/Rows'}
        default: {$ref: '#/components/responses/Failure'}

  /offers/{id}:
    parameters: [*id]
    get:
      tags: [Cosmos DB]
      operationId: readOffer
      summary: Read one
      responses:
        '200': {description: The offer, content: {application/json: {schema: {$ref: '#/components/schemas/Offer'}}}}
        default: {$ref: '#/components/responses/Failure'}
    put:
      tags: [Cosmos DB]
      operationId: replaceOffer
      summary: Replace one
      parameters:
        - {$ref: '#/components/parameters/ifMatch'}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/Offer'}}
      responses:
        '200': {description: The offer, content: {application/json: {schema: {$ref: '#/components/schemas/Offer'}}}}
        default: {$ref: '#/components/responses/Failure'}

  /api/2.1/unity-catalog/catalogs:
    get:
      tags: [Unity Catalog]
      operationId: listUnityCatalogs
      summary: List the one catalog
      responses:
        '200': {description: The answer, content: {application/json: {schema: {type: object, required: [catalogs], properties: {catalogs: {type: array, items: {$ref: '#/components/schemas/UnityObject'}}}}}}}
        default: {$ref: '#/components/responses/UnityFailure'}

  /api/2.1/unity-catalog/catalogs/{name}:
    parameters: [*name]
    get:
      tags: [Unity Catalog]
      operationId: readUnityCatalog
      summary: Read it under any name
      responses:
        '200': {description: The answer, content: {application/json: {schema: {$ref: '#/components/schemas/UnityObject'}}}}
        default: {$ref: '#/components/responses/UnityFailure'}

  /api/2.1/unity-catalog/schemas:
    get:
      tags: [Unity Catalog]
      operationId: listUnitySchemas
      summary: List the databases
      parameters:
        - {name: catalog_name, in: query, schema: {type: string}, description: Any name}
      responses:
        '200': {description: The answer, content: {application/json: {schema: {type: object, required: [schemas], properties: {schemas: {type: array, items: {$ref: '#/components/schemas/UnityObject'}}}}}}}
        default: {$ref: '#/components/responses/UnityFailure'}

  /api/2.1/unity-catalog/schemas/{name}:
    parameters: [*name]
    get:
      tags: [Unity Catalog]
      operationId: readUnitySchema
      summary: Read CATALOG.DATABASE
      responses:
        '200': {description: The answer, content: {application/json: {schema: {$ref: '#/components/schemas/UnityObject'}}}}
        default: {$ref: '#/components/responses/UnityFailure'}

  /api/2.1/unity-catalog/tables:
    get:
      tags: [Unity Catalog]
      operationId: listUnityTables
      summary: List a database's containers
      parameters:
        - {name: catalog_name, in: query, schema: {type: string}, description: Any name}
        - {name: schema_name, in: query, required: true, schema: {type: string}}
      responses:
        '200': {description: The answer, content: {application/json: {schema: {type: object, required: [tables], properties: {tables: {type: array, items: {$ref: '#/components/schemas/UnityObject'}}}}}}}
        default: {$ref: '#/components/responses/UnityFailure'}

  /api/2.1/unity-catalog/tables/{name}:
    parameters: [*name]
    get:
      tags: [Unity Catalog]
      operationId: readUnityTable
      summary: Bring CATALOG.DATABASE.CONTAINER up to date in the lake, and describe it
      responses:
        '200': {description: The answer, content: {application/json: {schema: {$ref: '#/components/schemas/UnityObject'}}}}
        default: {$ref: '#/components/responses/UnityFailure'}

  /api/2.1/unity-catalog/temporary-table-credentials:
    post:
      tags: [Unity Catalog]
      operationId: grantUnityCredentials
      summary: Grant no credentials
      responses:
        '200': {description: The answer, content: {application/json: {schema: {type: object}}}}
        default: {$ref: '#/components/responses/UnityFailure'}

  /api/2.1/unity-catalog/delta/v1/catalogs/{name}/schemas/{db}/tables/{container}:
    parameters: [*name, *db, *container]
    get:
      tags: [Unity Catalog]
      operationId: loadDeltaTable
      summary: Describe a table as Delta Lake asks for it
      responses:
        '200': {description: The answer, content: {application/json: {schema: {type: object, required: [metadata], properties: {metadata: {type: object}}}}}}
        default: {$ref: '#/components/responses/UnityFailure'}

  /api/2.1/unity-catalog/delta/v1/catalogs/{name}/schemas/{db}/tables/{container}/credentials:
    parameters: [*name, *db, *container]
    get:
      tags: [Unity Catalog]
      operationId: grantDeltaCredentials
      summary: Grant no credentials
      responses:
        '200': {description: The answer, content: {application/json: {schema: {type: object, required: [storage-credentials], properties: {storage-credentials: {type: array, maxItems: 0, items: {}}}}}}}
        default: {$ref: '#/components/responses/UnityFailure'}

  # What Cosmos DB has and Freshet does not. Lists are empty, so that tools which walk an account go on.
  /dbs/{db}/colls/{container}/sprocs:
    parameters: [*db, *container]
    get: &none {tags: [Unsupported], summary: Always empty, responses: {'200': {$ref: '#/components/responses/Rows'}, default: {$ref: '#/components/responses/Failure'}}}
    post: &queryNone
      tags: [Unsupported]
      summary: A query finds nothing, and a create is refused
      requestBody: {content: {application/query+json: {schema: {$ref: '#/components/schemas/Query'}}}}
      responses: {'200': {$ref: '#/components/responses/Rows'}, default: {$ref: '#/components/responses/Failure'}}
  /dbs/{db}/colls/{container}/sprocs/{name}:
    parameters: [*db, *container, *name]
    get: &refused {tags: [Unsupported], summary: Always refused, responses: {'400': {$ref: '#/components/responses/Failure'}, default: {$ref: '#/components/responses/Failure'}}}
    post: *refused
    put: *refused
    delete: *refused
  /dbs/{db}/colls/{container}/triggers:
    parameters: [*db, *container]
    get: *none
    post: *queryNone
  /dbs/{db}/colls/{container}/triggers/{name}:
    parameters: [*db, *container, *name]
    get: *refused
    post: *refused
    put: *refused
    delete: *refused
  /dbs/{db}/colls/{container}/udfs:
    parameters: [*db, *container]
    get: *none
    post: *queryNone
  /dbs/{db}/colls/{container}/udfs/{name}:
    parameters: [*db, *container, *name]
    get: *refused
    post: *refused
    put: *refused
    delete: *refused
  /dbs/{db}/colls/{container}/conflicts:
    parameters: [*db, *container]
    get: *none
    post: *queryNone
  /dbs/{db}/colls/{container}/conflicts/{name}:
    parameters: [*db, *container, *name]
    get: *refused
    post: *refused
    put: *refused
    delete: *refused
  /dbs/{db}/colls/{container}/docs/{id}/attachments:
    parameters: [*db, *container, *id]
    get: *none
    post: *queryNone
  /dbs/{db}/colls/{container}/docs/{id}/attachments/{name}:
    parameters: [*db, *container, *id, *name]
    get: *refused
    post: *refused
    put: *refused
    delete: *refused
  /dbs/{db}/users:
    parameters: [*db]
    get: *none
    post: *queryNone
  /dbs/{db}/users/{name}:
    parameters: [*db, *name]
    get: *refused
    post: *refused
    put: *refused
    delete: *refused
  /dbs/{db}/users/{id}/permissions:
    parameters: [*db, *id]
    get: *none
    post: *queryNone
  /dbs/{db}/users/{id}/permissions/{name}:
    parameters: [*db, *id, *name]
    get: *refused
    post: *refused
    put: *refused
    delete: *refused
  /dbs/{db}/clientencryptionkeys:
    parameters: [*db]
    get: *none
    post: *queryNone
  /dbs/{db}/clientencryptionkeys/{name}:
    parameters: [*db, *name]
    get: *refused
    post: *refused
    put: *refused
    delete: *refused

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, description: A master key or a named key}
    signature: {type: apiKey, in: header, name: Authorization, description: 'The signature of a Cosmos DB SDK, with x-ms-date'}

  parameters:
    db: {name: db, in: path, required: true, schema: {type: string}, description: The name or the _rid of a database}
    container: {name: container, in: path, required: true, schema: {type: string}, description: The name or the _rid of a container}
    id: {name: id, in: path, required: true, schema: {type: string}}
    name: {name: name, in: path, required: true, schema: {type: string}}
    group: {name: group, in: path, required: true, schema: {type: string}}
    confirm: {name: confirm, in: query, schema: {type: boolean}, description: Go ahead even if archived rows are destroyed}
    partitionKey: {name: x-ms-documentdb-partitionkey, in: header, schema: {type: string}, description: A JSON array. Needed where neither the body nor the id gives the key}
    startEpk: {name: x-ms-start-epk, in: header, schema: {type: string}, description: The start of a range of effective partition keys}
    endEpk: {name: x-ms-end-epk, in: header, schema: {type: string}, description: The end of that range}
    maxItemCount: {name: x-ms-max-item-count, in: header, schema: {type: integer, default: 100}, description: 'The size of a page, or -1 for up to 4 MB'}
    continuation: {name: x-ms-continuation, in: header, schema: {type: string}, description: From the answer with the page before}
    consistency: {name: x-ms-consistency-level, in: header, schema: {type: string, default: Strong}, description: 'Strong, Session or Eventual'}
    sessionToken: {name: x-ms-session-token, in: header, schema: {type: string}, description: From an earlier answer}
    ifMatch: {name: If-Match, in: header, schema: {type: string}, description: Fail with 412 unless this is the etag}
    ifNoneMatch: {name: If-None-Match, in: header, schema: {type: string}, description: Answer 304 if this is the etag}
    prefer: {name: Prefer, in: header, schema: {type: string, enum: [return=minimal]}, description: Answer with no body}
    isQuery: {name: x-ms-documentdb-isquery, in: header, schema: {type: boolean}, description: The body is a query. Its own content type says so too}
    throughput: {name: x-ms-offer-throughput, in: header, schema: {type: integer}, description: Kept as an offer}
    autoscale: {name: x-ms-cosmos-offer-autopilot-settings, in: header, schema: {type: string}, description: JSON that is kept as an offer}

  headers:
    etag: {schema: {type: string}}
    x-ms-continuation: {schema: {type: string}, description: Absent from the last page}
    x-ms-session-token: {schema: {type: string}, description: A point of the log that covers this request}
    x-ms-substatus: {schema: {type: integer}}
    x-ms-retry-after-ms: {schema: {type: integer}}
    x-freshet-query-id: {required: true, schema: {type: string}}

  responses:
    Done: {description: Done}
    NotModified: {description: Nothing has changed}
    Database:
      description: The database
      headers:
        etag: {$ref: '#/components/headers/etag'}
        x-ms-session-token: {$ref: '#/components/headers/x-ms-session-token'}
      content: {application/json: {schema: {$ref: '#/components/schemas/Database'}}}
    Container:
      description: The container
      headers:
        etag: {$ref: '#/components/headers/etag'}
        x-ms-session-token: {$ref: '#/components/headers/x-ms-session-token'}
      content: {application/json: {schema: {$ref: '#/components/schemas/Container'}}}
    Document:
      description: The document
      headers:
        etag: {$ref: '#/components/headers/etag'}
        x-ms-session-token: {$ref: '#/components/headers/x-ms-session-token'}
      content: {application/json: {schema: {$ref: '#/components/schemas/Document'}}}
    Rows:
      description: One page of rows
      headers:
        x-ms-continuation: {$ref: '#/components/headers/x-ms-continuation'}
      content: {application/json: {schema: {$ref: '#/components/schemas/Rows'}}}
    Failure:
      description: A failed write has changed nothing, except after 408. docs/rest.md lists the statuses.
      headers:
        x-ms-substatus: {$ref: '#/components/headers/x-ms-substatus'}
        x-ms-retry-after-ms: {$ref: '#/components/headers/x-ms-retry-after-ms'}
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
    UnityFailure:
      description: A failure
      content: {application/json: {schema: {type: object, required: [error_code, message], properties: {error_code: {type: string}, message: {type: string}}}}}

  schemas:
    Error:
      type: object
      required: [code, message]
      properties:
        code: {type: string}
        message: {type: string, description: The cause and the way out}
    NewDatabase:
      type: object
      required: [id]
      properties:
        id: {type: string}
    Database:
      type: object
      required: [id]
      properties:
        id: {type: string}
        _rid: {type: string}
        _self: {type: string}
        _etag: {type: string}
        _ts: {type: integer, format: int64, description: Unix seconds}
        _colls: {type: string}
        _users: {type: string}
    Container:
      type: object
      description: Other members are stored and echoed.
      additionalProperties: true
      required: [id]
      properties:
        id: {type: string}
        partitionKey: {$ref: '#/components/schemas/PartitionKeyDefinition'}
        uniqueKeyPolicy: {type: object}
        indexingPolicy: {type: object}
        computedProperties: {type: array, items: {type: object}}
        vectorEmbeddingPolicy: {type: object}
        geospatialConfig: {type: object}
        defaultTtl: {type: integer, format: int64, description: 'Seconds after the last write, or -1 so that only items with a ttl expire'}
        analyticalStorageTtl: {type: integer, format: int64, description: 'Seconds for which the lake keeps expired items, or -1 for ever'}
        changeFeedPolicy: {$ref: '#/components/schemas/ChangeFeedPolicy'}
        lake: {$ref: '#/components/schemas/LakeSettings'}
        _rid: {type: string}
        _self: {type: string}
        _etag: {type: string}
        _ts: {type: integer, format: int64, description: Unix seconds}
    PartitionKeyDefinition:
      type: object
      additionalProperties: true
      required: [paths]
      properties:
        paths: {type: array, minItems: 1, maxItems: 3, items: {type: string}}
        kind: {type: string, enum: [Hash, MultiHash]}
        version: {type: integer, format: int64}
    ChangeFeedPolicy:
      type: object
      properties:
        retentionDuration: {type: integer, format: int64, description: Minutes}
        maxBytes: {type: integer, format: int64}
    LakeSettings:
      type: object
      additionalProperties: true
      properties:
        sync: {type: boolean}
        timeTravelSeconds: {type: integer, format: int64}
        deletionVectors: {type: boolean}
        changeDataFeed: {type: boolean}
        clusterBy: {type: array, items: {type: string}}
        bloomFilters: {type: array, items: {type: string}}
        pins: {type: object, additionalProperties: {type: string}, description: Types by path}
        exclude: {type: array, items: {type: string}}
    Document:
      type: object
      description: Any JSON object. Numbers keep all their digits.
      additionalProperties: true
      required: [id]
      properties:
        id: {type: string}
        ttl: {type: integer, nullable: true, description: 'Seconds, or -1 for never'}
        _rid: {type: string}
        _self: {type: string}
        _etag: {type: string}
        _ts: {type: integer, format: int64, description: Unix seconds}
    DatabasePage:
      type: object
      required: [_rid, _count, Databases]
      properties:
        _rid: {type: string}
        _count: {type: integer, format: int64}
        Databases: {type: array, items: {$ref: '#/components/schemas/Database'}}
    ContainerPage:
      type: object
      required: [_rid, _count, DocumentCollections]
      properties:
        _rid: {type: string}
        _count: {type: integer, format: int64}
        DocumentCollections: {type: array, items: {$ref: '#/components/schemas/Container'}}
    OfferPage:
      type: object
      required: [_rid, _count, Offers]
      properties:
        _rid: {type: string}
        _count: {type: integer, format: int64}
        Offers: {type: array, items: {$ref: '#/components/schemas/Offer'}}
    DocumentPage:
      type: object
      required: [_rid, _count, Documents]
      properties:
        _rid: {type: string}
        _count: {type: integer, format: int64}
        Documents: {type: array, items: {type: object}, description: 'Documents, or for all versions objects with current, previous and metadata'}
    Rows:
      type: object
      description: The rows are under the name of what was listed or queried.
      additionalProperties: true
      required: [_rid, _count]
      properties:
        _rid: {type: string}
        _count: {type: integer, format: int64}
        Documents: {type: array, items: {nullable: true}}
    Query:
      type: object
      required: [query]
      properties:
        query: {type: string, description: In the language of docs/document-queries.md}
        parameters: {type: array, items: {$ref: '#/components/schemas/QueryParameter'}}
    QueryPlan:
      type: object
      required: [partitionedQueryExecutionInfoVersion, queryInfo, queryRanges]
      properties:
        partitionedQueryExecutionInfoVersion: {type: integer}
        queryInfo: {type: object}
        queryRanges: {type: array, items: {type: object}}
    QueryParameter:
      type: object
      required: [name]
      properties:
        name: {type: string}
        value: {nullable: true}
    Patch: {oneOf: [{$ref: '#/components/schemas/ConditionalPatch'}, {type: array, items: {$ref: '#/components/schemas/PatchOperation'}}]}
    ConditionalPatch:
      type: object
      required: [operations]
      properties:
        condition: {type: string, description: Such as FROM c WHERE c.total < 100}
        operations: {type: array, items: {$ref: '#/components/schemas/PatchOperation'}}
    PatchOperation:
      type: object
      required: [op, path]
      properties:
        op: {type: string, enum: [add, set, replace, remove, incr, move]}
        path: {type: string, description: A JSON Pointer}
        from: {type: string}
        value: {nullable: true}
    Batch: {type: array, items: {$ref: '#/components/schemas/BatchOperation'}}
    BatchOperation:
      type: object
      required: [operationType]
      properties:
        operationType: {type: string, enum: [Create, Upsert, Replace, Patch, Delete, Read]}
        id: {type: string}
        resourceBody: {nullable: true, description: A document or a patch}
        ifMatch: {type: string}
        ifNoneMatch: {type: string}
        partitionKey: {nullable: true, description: 'A JSON array, or a string that holds one'}
    BatchResults: {type: array, items: {$ref: '#/components/schemas/BatchResult'}}
    BatchResult:
      type: object
      required: [statusCode, requestCharge]
      properties:
        statusCode: {type: integer, format: int64}
        subStatusCode: {type: integer, format: int64}
        requestCharge: {type: number}
        eTag: {type: string}
        resourceBody: {$ref: '#/components/schemas/Document'}
        message: {type: string}
    ImportResult:
      type: object
      required: [lines, created, replaced, unchanged]
      properties:
        lines: {type: integer, format: int64}
        created: {type: integer, format: int64}
        replaced: {type: integer, format: int64}
        unchanged: {type: integer, format: int64}
        failures: {type: array, items: {$ref: '#/components/schemas/ImportFailure'}}
        stopped: {$ref: '#/components/schemas/ImportFailure'}
    ImportFailure:
      type: object
      required: [line, status, code, message]
      properties:
        line: {type: integer, format: int64}
        status: {type: integer, format: int64}
        code: {type: string}
        message: {type: string}
    FeedChange:
      type: object
      required: [seq, op, ts, token]
      properties:
        seq: {type: integer, format: int64}
        op: {type: string, enum: [create, replace, delete]}
        id: {type: string}
        partitionKey: {type: array, items: {nullable: true}}
        ts: {type: string, format: date-time}
        snapshot: {type: boolean}
        expired: {type: boolean}
        purged: {type: boolean}
        idHash: {type: string}
        txnContinues: {type: boolean}
        document: {$ref: '#/components/schemas/Document'}
        previous: {$ref: '#/components/schemas/Document'}
        token: {type: string, description: Resumes after this change}
    Groups:
      type: object
      required: [groups]
      properties:
        groups: {type: array, items: {$ref: '#/components/schemas/Group'}}
    Group:
      type: object
      required: [name, members, position, lagChanges, lagSeconds, outOfRetention]
      properties:
        name: {type: string}
        members: {type: integer, format: int64}
        position: {type: integer, format: int64}
        lagChanges: {type: integer, format: int64}
        lagSeconds: {type: number}
        outOfRetention: {type: boolean}
    Acknowledgement:
      type: object
      required: [token]
      properties:
        token: {type: string}
        leave: {type: boolean, description: Also hand the shares to the other members}
    GroupReset:
      type: object
      required: [from]
      properties:
        from: {type: string, description: As in a request for the feed}
    Schema:
      type: object
      required: [columns]
      properties:
        columns: {type: array, items: {$ref: '#/components/schemas/SchemaColumn'}}
    SchemaColumn:
      type: object
      required: [path, names, type]
      properties:
        path: {type: string, description: In documents}
        names: {type: array, items: {type: string}, description: In SQL}
        type: {type: string}
        pinned: {type: boolean}
        excluded: {type: boolean}
        misfits: {type: integer, format: int64}
        notes: {type: array, items: {$ref: '#/components/schemas/SchemaNote'}}
    SchemaNote:
      type: object
      required: [kind, text, seq]
      properties:
        kind: {type: string}
        text: {type: string}
        seq: {type: integer, format: int64}
        document: {type: string}
    SchemaChange:
      type: object
      required: [action]
      properties:
        action: {type: string, enum: [pin, unpin, exclude, include, infer]}
        path: {type: string}
        type: {type: string}
    Flushed:
      type: object
      required: [containers]
      properties:
        containers: {type: array, items: {$ref: '#/components/schemas/ContainerStatus'}}
    PurgeRequest:
      type: object
      required: [ids]
      properties:
        ids: {type: array, items: {type: string}}
    Purged:
      type: object
      required: [deleted]
      properties:
        deleted: {type: integer, format: int64, description: Documents that were still live or archived}
    SQLRequest:
      type: object
      required: [sql]
      properties:
        sql: {type: string}
        params: {oneOf: [{type: array, items: {nullable: true}}, {type: object}]}
        paramTypes: {type: array, items: {type: string}}
        engine: {type: string, enum: [embedded, spark]}
        database: {type: string, description: For tables that are named without one}
        timeZone: {type: string}
        timeoutMs: {type: integer, format: int64}
        noCache: {type: boolean}
    SQLResult:
      type: object
      required: [columns, rows, stats]
      properties:
        columns: {type: array, items: {$ref: '#/components/schemas/Column'}}
        rows: {type: array, items: {type: array, items: {nullable: true}}}
        stats: {$ref: '#/components/schemas/SQLStats'}
    Column:
      type: object
      required: [name, type]
      properties:
        name: {type: string}
        type: {type: string}
    SQLStats:
      type: object
      required: [elapsedMs, rows, filesRead, filesSkipped, bytesRead, bytesSkipped]
      properties:
        elapsedMs: {type: number}
        rows: {type: integer, format: int64}
        filesRead: {type: integer, format: int64}
        filesSkipped: {type: integer, format: int64}
        bytesRead: {type: integer, format: int64}
        bytesSkipped: {type: integer, format: int64}
        notes: {type: array, items: {type: string}, description: What a reader of the result should know}
        cached: {type: boolean}
    QueryRecord:
      type: object
      required: [id, state, key, via, engine, sql, started, queuedMs, elapsedMs, rows, bytesProcessed, cached]
      properties:
        id: {type: string}
        state: {type: string, enum: [queued, running, finished, failed, cancelled]}
        key: {type: string}
        database: {type: string}
        via: {type: string}
        engine: {type: string}
        sql: {type: string}
        started: {type: string, format: date-time}
        queuedMs: {type: number}
        elapsedMs: {type: number}
        rows: {type: integer, format: int64}
        bytesProcessed: {type: integer, format: int64}
        cached: {type: boolean}
        error: {type: string}
    Budget:
      type: object
      required: [limits, periods]
      properties:
        limits: {$ref: '#/components/schemas/BudgetLimits'}
        periods: {type: array, items: {$ref: '#/components/schemas/BudgetPeriod'}}
    BudgetLimits:
      type: object
      description: In bytes. 0 is no limit.
      properties:
        query: {type: integer, format: int64}
        day: {type: integer, format: int64}
        week: {type: integer, format: int64}
        month: {type: integer, format: int64}
    BudgetPeriod:
      type: object
      required: [period, since, until, bytes, limit]
      properties:
        period: {type: string, enum: [day, week, month]}
        since: {type: string, format: date-time}
        until: {type: string, format: date-time}
        bytes: {type: integer, format: int64}
        limit: {type: integer, format: int64}
    Status:
      type: object
      required: [version, node, role, lake, members, containers]
      properties:
        version: {type: string}
        node: {type: string}
        role: {type: string}
        lake: {type: string}
        members: {type: array, items: {$ref: '#/components/schemas/Member'}}
        containers: {type: array, items: {$ref: '#/components/schemas/ContainerStatus'}}
        dropped: {type: array, items: {$ref: '#/components/schemas/DroppedContainer'}}
        purges: {type: integer, format: int64, description: Not yet finished}
        problems: {type: array, items: {type: string}, description: What needs a person}
    ContainerStatus:
      type: object
      required: [database, container, documents, archived, sync, location, lakeVersion, lakeFiles, lakeBytes, lagChanges, lagSeconds]
      properties:
        database: {type: string}
        container: {type: string}
        documents: {type: integer, format: int64}
        archived: {type: integer, format: int64}
        sync: {type: boolean}
        location: {type: string}
        lakeVersion: {type: integer, format: int64, description: -1 before the first commit}
        lakeFiles: {type: integer, format: int64}
        lakeBytes: {type: integer, format: int64}
        lagChanges: {type: integer, format: int64}
        lagSeconds: {type: number}
        cause: {type: string, description: What holds the sync up}
        widenedToText: {type: array, items: {$ref: '#/components/schemas/SchemaColumn'}}
    DroppedContainer:
      type: object
      required: [database, container, recoverableUntil]
      properties:
        database: {type: string}
        container: {type: string}
        recoverableUntil: {type: string, format: date-time}
    Cluster:
      type: object
      required: [id, members]
      properties:
        id: {type: string}
        members: {type: array, items: {$ref: '#/components/schemas/Member'}}
        problem: {type: string, description: Why the leader could not be asked}
    Member:
      type: object
      required: [id, role, raftAddress, lag]
      properties:
        id: {type: string}
        role: {type: string, enum: [leader, voter, analytics, joining, outside]}
        url: {type: string}
        grpcAddress: {type: string}
        raftAddress: {type: string}
        version: {type: string}
        holdsLake: {type: boolean}
        lag: {type: integer, format: int64, description: In log entries}
        silent: {type: boolean}
    Invitation:
      type: object
      required: [cluster, format, lake, raftSecret]
      properties:
        cluster: {type: string}
        format: {type: integer, format: int64}
        lake: {type: string}
        raftSecret: {type: string, format: byte}
    Applicant:
      type: object
      required: [id, raftAddress, format]
      properties:
        id: {type: string}
        raftAddress: {type: string}
        format: {type: integer, format: int64}
    LeaderChoice:
      type: object
      properties:
        id: {type: string, description: Left out for the voter that is best placed}
    Key:
      type: object
      required: [name]
      properties:
        name: {type: string}
        secret: {type: string}
        readOnly: {type: boolean}
        database: {type: string, description: Left out for all}
    Account:
      type: object
      description: As Cosmos DB describes an account.
      additionalProperties: true
      required: [id, writableLocations, readableLocations, userConsistencyPolicy]
      properties:
        id: {type: string}
        writableLocations: {type: array, items: {type: object}}
        readableLocations: {type: array, items: {type: object}}
        userConsistencyPolicy: {type: object}
    Offer:
      type: object
      required: [content]
      properties:
        id: {type: string}
        offerVersion: {type: string}
        offerType: {type: string}
        resource: {type: string}
        offerResourceId: {type: string}
        content: {$ref: '#/components/schemas/Throughput'}
        _rid: {type: string}
        _self: {type: string}
        _etag: {type: string}
        _ts: {type: integer, format: int64, description: Unix seconds}
    Throughput:
      type: object
      additionalProperties: true
      properties:
        offerThroughput: {type: integer, format: int64}
        offerAutopilotSettings: {type: object}
    UnityObject:
      type: object
      description: A catalog, schema or table, as Unity Catalog's own API describes it.
      additionalProperties: true
      required: [name]
      properties:
        name: {type: string}
