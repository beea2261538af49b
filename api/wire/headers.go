package wire

// Header names, in the canonical form that net/http keys its maps by.
const (
	HeaderActivityID      = "X-Ms-Activity-Id"
	HeaderBatchAtomic     = "X-Ms-Cosmos-Batch-Atomic"
	HeaderBatchContinue   = "X-Ms-Cosmos-Batch-Continue-On-Error"
	HeaderConsistency     = "X-Ms-Consistency-Level"
	HeaderContinuation    = "X-Ms-Continuation"
	HeaderEndEPK          = "X-Ms-End-Epk"
	HeaderFeedFormat      = "X-Ms-Cosmos-Changefeed-Wire-Format-Version"
	HeaderFeedMode        = "A-Im"
	HeaderIsBatch         = "X-Ms-Cosmos-Is-Batch-Request"
	HeaderIsQuery         = "X-Ms-Documentdb-Isquery"
	HeaderIsUpsert        = "X-Ms-Documentdb-Is-Upsert"
	HeaderItemCount       = "X-Ms-Item-Count"
	HeaderMaxItemCount    = "X-Ms-Max-Item-Count"
	HeaderPartitionKey    = "X-Ms-Documentdb-Partitionkey"
	HeaderRangeID         = "X-Ms-Documentdb-Partitionkeyrangeid"
	HeaderQueryID         = "X-Freshet-Query-Id"
	HeaderRequestCharge   = "X-Ms-Request-Charge"
	HeaderRetryAfterMilli = "X-Ms-Retry-After-Ms"
	HeaderSessionToken    = "X-Ms-Session-Token"
	HeaderStartEPK        = "X-Ms-Start-Epk"
	HeaderSubstatus       = "X-Ms-Substatus"
)

// Headers of the account level of the Cosmos DB protocol.
const (
	HeaderAltContentPath    = "X-Ms-Alt-Content-Path"
	HeaderAutoscale         = "X-Ms-Cosmos-Offer-Autopilot-Settings"
	HeaderContentPath       = "X-Ms-Content-Path"
	HeaderDate              = "X-Ms-Date"
	HeaderIntendedContainer = "X-Ms-Cosmos-Intended-Collection-Rid"
	HeaderMinThroughput     = "X-Ms-Cosmos-Min-Throughput"
	HeaderPopulateQuota     = "X-Ms-Documentdb-Populatequotainfo"
	HeaderPostTriggers      = "X-Ms-Documentdb-Post-Trigger-Include"
	HeaderPreTriggers       = "X-Ms-Documentdb-Pre-Trigger-Include"
	HeaderResourceUsage     = "X-Ms-Resource-Usage"
	HeaderThroughput        = "X-Ms-Offer-Throughput"
)
