// The suite of the Go SDK. It is a module of its own, so that the SDK stays out of the product's.
package azcosmos_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/data/azcosmos"
)

var (
	keyK     = azcosmos.NewPartitionKeyString("k")
	everyKey = azcosmos.NewPartitionKey()
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func connect(endpoint, key string) *azcosmos.Client {
	options := azcosmos.ClientOptions{ClientOptions: azcore.ClientOptions{Telemetry: policy.TelemetryOptions{Disabled: true}}}
	return must(azcosmos.NewClientFromConnectionString("AccountEndpoint="+os.Getenv(endpoint)+";AccountKey="+os.Getenv(key)+";", &options))
}

// fixture is a container in a database of its own.
type fixture struct {
	*azcosmos.ContainerClient
	t        *testing.T
	client   *azcosmos.Client
	database *azcosmos.DatabaseClient
}

func start(t *testing.T, properties azcosmos.ContainerProperties) *fixture {
	f := &fixture{t: t, client: connect("COSMOS_ENDPOINT", "COSMOS_KEY")}
	name := "go é+%20 " + rand.Text()
	must(f.client.CreateDatabase(t.Context(), azcosmos.DatabaseProperties{ID: name}, nil))
	f.database = must(f.client.NewDatabase(name))
	if properties.ID = "c"; properties.PartitionKeyDefinition.Paths == nil {
		properties.PartitionKeyDefinition.Paths = []string{"/pk"}
	}
	must(f.database.CreateContainer(t.Context(), properties, nil))
	f.ContainerClient = f.through(f.client)
	return f
}

// startNumbers makes the items n = 0 to 9, under two keys.
func startNumbers(t *testing.T) *fixture {
	f := start(t, azcosmos.ContainerProperties{})
	for n := range 10 {
		f.create(azcosmos.NewPartitionKeyNumber(float64(n%2)), fmt.Sprintf(`{"id":"i%d","pk":%d,"n":%[1]d,"at":{"n":%[1]d}}`, n, n%2))
	}
	return f
}

func (f *fixture) through(client *azcosmos.Client) *azcosmos.ContainerClient {
	return must(client.NewContainer(f.database.ID(), "c"))
}

func (f *fixture) elsewhere() *azcosmos.ContainerClient {
	return f.through(connect("COSMOS_OTHER_ENDPOINT", "COSMOS_KEY"))
}

func (f *fixture) create(key azcosmos.PartitionKey, item string) azcosmos.ItemResponse {
	return must(f.CreateItem(f.t.Context(), key, []byte(item), nil))
}

// rows reads a query in pages of three, and joins its rows with spaces.
func (f *fixture) rows(key azcosmos.PartitionKey, query string, parameters ...azcosmos.QueryParameter) string {
	var rows []string
	for pager := f.NewQueryItemsPager(query, key, &azcosmos.QueryOptions{PageSizeHint: 3, QueryParameters: parameters}); pager.More(); {
		for _, row := range must(pager.NextPage(f.t.Context())).Items {
			rows = append(rows, string(row))
		}
	}
	return strings.Join(rows, " ")
}

// status is that of a failed call, or else 0.
func status(_ any, err error) int {
	if failure, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return failure.StatusCode
	}
	return must(0, err)
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
