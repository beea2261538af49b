package docstore_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

func TestNames(t *testing.T) {
	n := newNode(t, docstore.Options{})
	for _, name := range []string{"", ".", "..", "a/b", `a\b`, "a?", "a#", "a\n", "a\u0085", "a ", strings.Repeat("é", 256)} {
		expect.ErrorIs(t, n.createDatabase(name), fault.Invalid, "name")
		quoted, err := json.Marshal(name)
		expect.NoError(t, err)
		_, err = n.tryCreate("db", fmt.Sprintf(`{"id":%s}`, quoted))
		expect.ErrorIs(t, err, fault.Invalid, "name")
	}
	expect.ErrorIs(t, n.createDatabase("SyS"), fault.Invalid, "reserved")
	expect.ErrorIs(t, n.createDatabase("db"), fault.Conflict, "already exists")
	expect.ErrorIs(t, n.createDatabase("DB"), fault.Conflict, "only in case")
	expect.NoError(t, n.createDatabase(strings.Repeat("é", 255)))
	n.create(`{"id":"Ωé"}`)
	for _, twin := range []string{"ωÉ", "Ωe\u0301"} {
		_, err := n.tryCreate("db", `{"id":"`+twin+`"}`)
		expect.ErrorIs(t, err, fault.Conflict, `"Ωé"`)
	}

	_, err := n.View().Container("db", "ωé")
	expect.ErrorIs(t, err, fault.NotFound, `did you mean "Ωé"`)
	_, err = n.View().Container("dc", "x")
	if expect.ErrorIs(t, err, fault.NotFound, "there are: db"); fault.From(err).Substatus != fault.SubstatusParentMissing {
		t.Error("a missing database has no substatus")
	}
}

func TestBadDefinitions(t *testing.T) {
	for members, want := range map[string]string{
		`"partitionKey":"/a"`:                                `{"paths": ["/customerId"]}`,
		`"partitionKey":{"paths":[]}`:                        "1 to 3 paths",
		`"partitionKey":{"paths":["a"]}`:                     "start with a slash",
		`"partitionKey":{"paths":["/a/[]"]}`:                 "array",
		`"partitionKey":{"paths":["/_ts"]}`:                  "system property",
		`"partitionKey":{"paths":["/a","/b"],"kind":"Hash"}`: "MultiHash",
		`"defaultTtl":0`:                                     "defaultTtl",
		`"analyticalStorageTtl":-2`:                          "analyticalStorageTtl",
		`"changeFeedPolicy":{"retentionDuration":-1}`:        "changeFeedPolicy",
		`"lake":{"sync":"no"}`:                               "lake",
		`"x":`:                                               "line 1, column 15",
	} {
		_, err := docstore.ParseDefinition([]byte(`{"id":"c",` + members + `}`))
		expect.ErrorIs(t, err, fault.Invalid, want)
	}
}

func TestResourcesAsJSON(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c","_rid":"theirs","_docs":"theirs","ours":{"n":1.50}}`)
	db, err := n.View().Database("db")
	expect.NoError(t, err)
	d := n.upsert(c, `{"id":"a"}`, `{"id":"a","_etag":"theirs","n":1.50}`)
	tag := func(container, version int) string {
		return fmt.Sprintf(`"_etag":"\"%x-%d-%d\"","_ts":1800000000`, n.View().Epoch, container, version)
	}
	for got, want := range map[string]string{
		string(db.AppendJSON(nil)): `{"id":"db","_rid":"AQAAAA==","_self":"dbs/AQAAAA==/",` + tag(0, 2) + `,"_colls":"colls/","_users":"users/"}`,
		string(d.AppendJSON(nil)): `{"id":"a","n":1.50,"_rid":"AQAAAIAAAAIBAAAAAAAAAA==","_self":"dbs/AQAAAA==/colls/AQAAAIAAAAI=/docs/AQAAAIAAAAIBAAAAAAAAAA==/",` +
			tag(2, 2) + `,"_attachments":"attachments/"}`,
	} {
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	shown := string(c.AppendJSON(nil))
	for _, want := range []string{`"ours":{"n":1.50}`, `"partitionKey":{"kind":"Hash","paths":["/id"]}`, `"indexingMode":"consistent"`, `"_docs":"docs/"`, tag(2, 3)} {
		if !strings.Contains(shown, want) || strings.Contains(shown, "theirs") || !json.Valid([]byte(shown)) {
			t.Errorf("%s lacks %s", shown, want)
		}
	}
	if rid, err := base64.StdEncoding.DecodeString(c.RID()); err != nil || len(rid) != 8 || rid[4] < 0x80 || db.RID() != "AQAAAA==" {
		t.Errorf("the container's rid is %x, %v", rid, err)
	}
	if def := c.Definition; !def.Sync || def.Retention != 7*24*time.Hour || def.MaxHistoryBytes != 4<<30 || def.TimeTravel != 24*time.Hour {
		t.Errorf("the defaults are %+v", def)
	}
}

func TestOnlyTheFirstInitCounts(t *testing.T) {
	n := blankNode(t, docstore.Options{})
	expect.ErrorIs(t, n.createDatabase("db"), fault.Unavailable, "starting")
	n.apply(docstore.InitCommand())
	first := n.View()
	n.apply(docstore.InitCommand())
	if v := n.View(); first.Epoch == 0 || v.Epoch != first.Epoch || v.ClusterID != first.ClusterID {
		t.Errorf("the epoch went from %d to %d", first.Epoch, v.Epoch)
	}
}

func TestReplaceContainer(t *testing.T) {
	n := newNode(t, docstore.Options{})
	definition, err := docstore.ParseDefinition([]byte(`{"id":"c","partitionKey":{"paths":["/p"]}}`))
	expect.NoError(t, err)
	c := n.apply(docstore.CreateContainerCommand("db", definition, []byte("first"), nil)).Container
	expect.ErrorIs(t, n.redefine(c, `{"id":"d"}`, docstore.Guard{}), fault.Invalid, "renamed")
	expect.ErrorIs(t, n.redefine(c, `{"id":"c","partitionKey":{"paths":["/q"]}}`, docstore.Guard{}), fault.Invalid, "cannot change")
	command, err := docstore.ReplaceContainerCommand(c, definition, []byte("second"), docstore.Guard{IfMatch: c.ETag()})
	expect.NoError(t, err)
	expect.NoError(t, n.apply(command).Err)
	expect.ErrorIs(t, n.apply(command).Err, fault.PreconditionFailed, "has changed")
	expect.NoError(t, n.redefine(c, `{"id":"c","defaultTtl":5}`, docstore.Guard{}))
	expect.NoError(t, n.apply(docstore.DirectiveCommand(c, []byte("third"))).Err)

	var directives []string
	for _, change := range n.changes(c, 0) {
		if change.Op == changefeed.OpDirective && change.TxnEnd {
			directives = append(directives, string(change.Doc))
		}
	}
	if now := n.fresh(c).Definition; now.DefaultTTL != 5 || now.Key.String() != "/p" || fmt.Sprint(directives) != "[first second third]" {
		t.Errorf("the definition is %s and the directives are %v", now.JSON, directives)
	}
}

func TestDroppedContainerComesBackUntilItsFilesGo(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c","lake":{"timeTravelSeconds":60}}`)
	n.upsert(c, `{"id":"a","text":"precious"}`)
	db, err := n.View().Database("db")
	expect.NoError(t, err)
	changed := n.Changed(c.ID, 1)
	expect.NoError(t, n.apply(docstore.DropDatabaseCommand(db, docstore.Guard{})).Err)
	<-changed
	expect.ErrorIs(t, n.write(c, docstore.Atomic, op(docstore.Upsert, `{"id":"b"}`)).Err, fault.NotFound, "dropped")
	_, err = n.Read(c, "", "a")
	expect.ErrorIs(t, err, fault.NotFound, "dropped")

	n.now.Add(59 * second)
	n.sweep()
	expect.NoError(t, n.Checkpoint())
	n.crash()
	undrop := docstore.UndropContainerCommand(n.View().Dropped()[0])
	expect.NoError(t, n.apply(undrop).Err)
	n.wantIDs(c, "a")
	expect.ErrorIs(t, n.apply(undrop).Err, fault.Conflict, "already exists")

	expect.NoError(t, n.apply(docstore.DropContainerCommand(c, docstore.Guard{})).Err)
	successor := n.create(`{"id":"c"}`)
	if n.wantIDs(successor, ""); successor.ID == c.ID || successor.RID() == c.RID() {
		t.Error("an id was used again")
	}
	expect.ErrorIs(t, n.apply(undrop).Err, fault.Conflict, "drop that one first")
	n.now.Add(60 * second)
	expect.ErrorIs(t, n.apply(undrop).Err, fault.Gone, "timeTravelSeconds")
	n.sweep()
	expect.NoError(t, n.Checkpoint())
	if len(n.View().Dropped()) != 0 || n.holds("precious") {
		t.Error("the container is still kept")
	}
	n.crash()
	expect.NoError(t, n.Check())
}
