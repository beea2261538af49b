package azcosmos_test

import (
	"net/http"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/data/azcosmos"
)

func TestKeysKeepToTheirRights(t *testing.T) {
	reader := startNumbers(t).through(connect("COSMOS_ENDPOINT", "COSMOS_READER_KEY"))
	must(reader.ReadItem(t.Context(), azcosmos.NewPartitionKeyNumber(0), "i0", nil))
	equal(t, status(reader.Delete(t.Context(), nil)), http.StatusForbidden)
}

func TestDatabasesAndContainers(t *testing.T) {
	f, ctx := start(t, azcosmos.ContainerProperties{}), t.Context()
	named := azcosmos.QueryDatabasesOptions{QueryParameters: []azcosmos.QueryParameter{{Name: "@id", Value: f.database.ID()}}}
	equal(t, len(must(f.client.NewQueryDatabasesPager("SELECT * FROM r WHERE r.id = @id", &named).NextPage(ctx)).Databases), 1)
	properties := must(f.database.NewQueryContainersPager("SELECT * FROM r", nil).NextPage(ctx)).Containers[0]
	equal(t, status(f.database.CreateContainer(ctx, properties, nil)), http.StatusConflict)
	properties.DefaultTimeToLive = new(int32(60))
	must(f.Replace(ctx, properties, nil))
	equal(t, *must(f.elsewhere().Read(ctx, nil)).ContainerProperties.DefaultTimeToLive, 60)
	must(f.database.Delete(ctx, nil))
	equal(t, status(f.Read(ctx, nil)), http.StatusNotFound)
}

func TestOffers(t *testing.T) {
	f, ctx := start(t, azcosmos.ContainerProperties{}), t.Context()
	must(f.ReplaceThroughput(ctx, azcosmos.NewManualThroughputProperties(900), nil))
	manual, _ := must(f.elsewhere().ReadThroughput(ctx, nil)).ThroughputProperties.ManualThroughput()
	equal(t, manual, 900)
	equal(t, status(f.database.ReadThroughput(ctx, nil)), http.StatusNotFound)

	properties := azcosmos.ContainerProperties{ID: "scales", PartitionKeyDefinition: azcosmos.PartitionKeyDefinition{Paths: []string{"/pk"}}}
	must(f.database.CreateContainer(ctx, properties, &azcosmos.CreateContainerOptions{ThroughputProperties: new(azcosmos.NewAutoscaleThroughputProperties(4000))}))
	most, _ := must(must(f.database.NewContainer("scales")).ReadThroughput(ctx, nil)).ThroughputProperties.AutoscaleMaxThroughput()
	equal(t, most, 4000)
}

func TestATriggerIsRefused(t *testing.T) {
	f := start(t, azcosmos.ContainerProperties{})
	equal(t, status(f.CreateItem(t.Context(), keyK, []byte(`{"id":"a","pk":"k"}`), &azcosmos.ItemOptions{PreTriggers: []string{"t"}})), http.StatusBadRequest)
	equal(t, f.rows(everyKey, "SELECT * FROM c"), "")
}

func TestAContainerIsMadeAgainUnderALiveClient(t *testing.T) {
	f, ctx := startNumbers(t), t.Context()
	drain(t, f.ContainerClient, nil)
	properties := must(f.Read(ctx, nil)).ContainerProperties
	must(f.elsewhere().Delete(ctx, nil))
	properties.PartitionKeyDefinition.Paths = []string{"/tenant"}
	must(f.database.CreateContainer(ctx, *properties, nil))
	f.create(keyK, `{"id":"new","tenant":"k"}`)
	equal(t, f.rows(everyKey, "SELECT VALUE c.id FROM c"), `"new"`)
	changed, _ := drain(t, f.ContainerClient, nil)
	equal(t, changed, "new")
}
