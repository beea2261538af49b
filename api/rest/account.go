package rest

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
)

const (
	accountID = "freshet" // not "localhost", for which the Node SDK ignores the locations
	region    = "Local"

	addressesRoute = "/addresses"

	queryEngineConfiguration = `{"maxSqlQueryInputLength":524288,"maxJoinsPerSqlQuery":10,"maxUdfRefPerSqlQuery":10,` +
		`"allowNewKeywords":true,"sqlAllowLike":true,"sqlAllowTop":true,"sqlAllowSubQuery":true,"sqlAllowScalarSubQuery":true,` +
		`"sqlAllowGroupByClause":true,"sqlAllowAggregateFunctions":true}`
)

type object = map[string]any

func (s *Server) accountRoutes() routes {
	return routes{
		"":             {"GET": s.readAccount},
		addressesRoute: {"GET": s.listAddresses},
	}
}

// readAccount answers the request with which every SDK starts.
func (s *Server) readAccount(c *call) error {
	locations := []object{{"name": region, "databaseAccountEndpoint": c.endpoint()}}
	replication := object{"minReplicaSetSize": 1, "maxReplicasetSize": 4, "asyncReplication": false}
	return c.sendValue(http.StatusOK, object{
		"id": accountID, "_rid": accountID, "_self": "", "_dbs": "//dbs/", "media": "//media/", "addresses": "//addresses/",
		"writableLocations": locations, "readableLocations": locations, "enableMultipleWriteLocations": false,
		// SDKs ask for the account's level unless they are told a weaker one.
		"userConsistencyPolicy": object{"defaultConsistencyLevel": "Strong"},
		"userReplicationPolicy": replication, "systemReplicationPolicy": replication,
		"readPolicy":               object{"primaryReadCoefficient": 1, "secondaryReadCoefficient": 1},
		"queryEngineConfiguration": queryEngineConfiguration,
	})
}

// endpoint is the URL that the client used. It sends all later requests there, so the node's own address would
// lead it around a proxy or a mapped port.
func (c *call) endpoint() string {
	forwarded := func(name string) string {
		first, _, _ := strings.Cut(c.header(name), ",")
		return strings.TrimSpace(first)
	}
	endpoint := url.URL{Scheme: "http", Host: cmp.Or(forwarded("X-Forwarded-Host"), c.r.Host), Path: "/"}
	if c.r.TLS != nil || strings.EqualFold(forwarded("X-Forwarded-Proto"), "https") {
		endpoint.Scheme = "https"
	}
	return endpoint.String()
}

// listAddresses needs no key: it tells nothing, and SDKs sign it as the resource that they want to reach.
func (s *Server) listAddresses(c *call) error {
	if c.r.URL.Query().Has("$partitionKeyRangeIds") {
		// Given no address, a client would retry until its time is up.
		return fault.New(fault.Invalid, "Freshet does not support direct mode: select gateway mode, as with CosmosClientBuilder.gatewayMode()")
	}
	return c.sendValue(http.StatusOK, object{"Addresss": []object{}, "_count": 0})
}
