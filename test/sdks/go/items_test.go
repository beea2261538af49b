package azcosmos_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/data/azcosmos"
)

func TestWritesWithETags(t *testing.T) {
	f, ctx := start(t, azcosmos.ContainerProperties{}), t.Context()
	item := []byte(`{"id":"a","pk":"k","n":1}`)
	created := f.create(keyK, string(item))
	equal(t, len(created.Value), 0)
	equal(t, must(f.ReadItem(ctx, keyK, "a", nil)).ETag, created.ETag)
	equal(t, status(f.CreateItem(ctx, keyK, item, nil)), http.StatusConflict)
	equal(t, status(f.CreateItem(ctx, azcosmos.NewPartitionKeyString("other"), item, nil)), http.StatusBadRequest)
	unchanged := &azcosmos.ItemOptions{IfMatchEtag: &created.ETag, EnableContentResponseOnWrite: true}
	replaced := must(f.ReplaceItem(ctx, keyK, "a", []byte(`{"id":"a","pk":"k","n":2}`), unchanged))
	equal(t, strings.Contains(string(replaced.Value), `"n":2`), true)
	session := &azcosmos.ItemOptions{ConsistencyLevel: new(azcosmos.ConsistencyLevelSession), SessionToken: replaced.SessionToken}
	equal(t, must(f.elsewhere().ReadItem(ctx, keyK, "a", session)).ETag, replaced.ETag)
	equal(t, status(f.UpsertItem(ctx, keyK, item, unchanged)), http.StatusPreconditionFailed)
	must(f.DeleteItem(ctx, keyK, "a", nil))
	equal(t, status(f.ReadItem(ctx, keyK, "a", nil)), http.StatusNotFound)
}

func TestOddIDs(t *testing.T) {
	f := start(t, azcosmos.ContainerProperties{})
	for _, id := range []string{"a b", "100%", "a%20b", "a+b", "Ünï-日本語-😀", "a=b&c;d,e:f@g", strings.Repeat("x", 1023)} {
		created := f.create(keyK, `{"id":"`+id+`","pk":"k"}`)
		equal(t, must(f.ReadItem(t.Context(), keyK, id, nil)).ETag, created.ETag)
	}
}

func TestOddPartitionKeysAreAllDifferent(t *testing.T) {
	f := start(t, azcosmos.ContainerProperties{})
	for value, key := range map[string]azcosmos.PartitionKey{
		`"é日本😀"`: azcosmos.NewPartitionKeyString("é日本😀"), `"a\"\u0001"`: azcosmos.NewPartitionKeyString("a\"\x01"),
		`""`: azcosmos.NewPartitionKeyString(""), `"1"`: azcosmos.NewPartitionKeyString("1"), `1`: azcosmos.NewPartitionKeyNumber(1),
		`-1.5`: azcosmos.NewPartitionKeyNumber(-1.5), `true`: azcosmos.NewPartitionKeyBool(true), `null`: azcosmos.NullPartitionKey,
	} {
		created := f.create(key, `{"id":"same","pk":`+value+`}`)
		equal(t, must(f.ReadItem(t.Context(), key, "same", nil)).ETag, created.ETag)
		equal(t, f.rows(key, "SELECT VALUE c.pk FROM c"), value)
	}
}

func TestPatch(t *testing.T) {
	f := start(t, azcosmos.ContainerProperties{})
	f.create(keyK, `{"id":"a","pk":"k","n":1,"list":[1,2,3]}`)
	var patch azcosmos.PatchOperations
	patch.SetCondition("from c where c.n = 1")
	patch.AppendAdd("/list/-", 4)
	patch.AppendSet("/list/1", "two")
	patch.AppendRemove("/list/0")
	patch.AppendIncrement("/n", 2)
	must(f.PatchItem(t.Context(), keyK, "a", patch, nil))
	equal(t, status(f.PatchItem(t.Context(), keyK, "a", patch, nil)), http.StatusPreconditionFailed)
	equal(t, f.rows(keyK, "SELECT c.n, c.list FROM c"), `{"n":3,"list":["two",3,4]}`)
}

func TestABatchIsAllOrNothing(t *testing.T) {
	f := start(t, azcosmos.ContainerProperties{})
	execute := func(first, second string) string {
		var patch azcosmos.PatchOperations
		patch.AppendIncrement("/n", 1)
		batch := f.NewTransactionalBatch(keyK)
		batch.UpsertItem([]byte(`{"id":"`+first+`","pk":"k"}`), nil)
		batch.CreateItem([]byte(`{"id":"`+second+`","pk":"k"}`), nil)
		batch.PatchItem(first, patch, nil)
		batch.ReadItem(first, nil)
		response := must(f.ExecuteTransactionalBatch(t.Context(), batch, nil))
		outcome := fmt.Sprint(response.Success)
		for _, result := range response.OperationResults {
			outcome += fmt.Sprint(" ", result.StatusCode)
		}
		return outcome
	}
	equal(t, execute("a", "b"), "true 201 201 200 200")
	equal(t, execute("c", "b"), "false 424 409 424 424")
	equal(t, f.rows(keyK, "SELECT c.id, c.n FROM c ORDER BY c.id"), `{"id":"a","n":1} {"id":"b"}`)
}

func TestHierarchicalAndUniqueKeys(t *testing.T) {
	f := start(t, azcosmos.ContainerProperties{
		PartitionKeyDefinition: azcosmos.PartitionKeyDefinition{Paths: []string{"/t", "/u"}, Kind: azcosmos.PartitionKeyKindMultiHash, Version: 2},
		UniqueKeyPolicy:        &azcosmos.UniqueKeyPolicy{UniqueKeys: []azcosmos.UniqueKey{{Paths: []string{"/email"}}}},
	})
	f.create(keyK.AppendNumber(1), `{"id":"a","t":"k","u":1,"email":"x"}`)
	f.create(keyK.AppendNumber(2), `{"id":"a","t":"k","u":2,"email":"x"}`)
	f.create(azcosmos.NewPartitionKeyString("kk").AppendNumber(3), `{"id":"a","t":"kk","u":3}`)
	equal(t, status(f.CreateItem(t.Context(), keyK.AppendNumber(1), []byte(`{"id":"b","t":"k","u":1,"email":"x"}`), nil)), http.StatusConflict)
	equal(t, f.rows(keyK, "SELECT VALUE c.u FROM c ORDER BY c.u"), "1 2")
}

func TestItemsExpire(t *testing.T) {
	f := start(t, azcosmos.ContainerProperties{DefaultTimeToLive: new(int32(1))})
	f.create(keyK, `{"id":"stays","pk":"k","ttl":-1}`)
	f.create(keyK, `{"id":"goes","pk":"k"}`)
	for deadline := time.Now().Add(time.Minute); status(f.ReadItem(t.Context(), keyK, "goes", nil)) == 0 && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
	}
	equal(t, f.rows(keyK, "SELECT VALUE c.id FROM c"), `"stays"`)
}
