"""The benchmark's driver of the Python SDK: see ../doc.go."""

import json
import os
import sys
import time
from typing import Any

from azure.cosmos import ContainerProxy, CosmosClient, SSLConfiguration


def perform(container: ContainerProxy, request: dict[str, Any]) -> list[Any]:
    if request["operation"] == "read":
        return [container.read_item(request["id"], request["id"])]
    if request["operation"] == "upsert":
        return [container.upsert_item(request["document"])]
    return list(
        container.query_items(
            request["query"],
            enable_cross_partition_query=True,
            max_item_count=request["pageSize"],
        )
    )


def main() -> None:
    # Without this the SDK checks no certificate of 127.0.0.1, and warns at each request.
    tls = SSLConfiguration()
    tls.SSLCaCerts = os.environ["REQUESTS_CA_BUNDLE"]
    client = CosmosClient(
        os.environ["COSMOS_ENDPOINT"], os.environ["COSMOS_KEY"], ssl_config=tls
    )
    database = client.get_database_client(os.environ["COSMOS_DATABASE"])
    container = database.get_container_client(os.environ["COSMOS_CONTAINER"])
    for request in map(json.loads, sys.stdin):
        start = time.perf_counter_ns()
        documents = perform(container, request)
        took = time.perf_counter_ns() - start
        print(json.dumps({"nanoseconds": took, "documents": documents}), flush=True)


if __name__ == "__main__":
    main()
