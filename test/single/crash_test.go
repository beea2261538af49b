package single

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/test/suite"
)

var kills = flag.Int("kills", 8, "how many times the crash test kills the node")

// A crashWriter repeats one batch with a rising step. The batch leaves a lasting document, overwrites two others
// and moves a fourth, so the documents present tell exactly how many steps were applied, and whether whole.
type crashWriter struct {
	name         string
	acknowledged int
}

func (w *crashWriter) batch(step int) string {
	document := func(id string) string {
		return fmt.Sprintf(`{"id":"%s-%s","writer":"%s","step":%d,"pad":"%s"}`, w.name, id, w.name, step, strings.Repeat("x", step%500))
	}
	operations := fmt.Sprintf(`{"operationType":"Create","resourceBody":%s},{"operationType":"Upsert","resourceBody":%s},`+
		`{"operationType":"Create","resourceBody":%s},{"operationType":"Upsert","resourceBody":%s}`,
		document(fmt.Sprint("lasting", step)), document("left"), document(fmt.Sprint("moving", step)), document("right"))
	if step > 1 {
		operations += fmt.Sprintf(`,{"operationType":"Delete","id":"%s-moving%d"}`, w.name, step-1)
	}
	return "[" + operations + "]"
}

// stepsAfter gives the step that each of the writer's documents holds after so many batches.
func (w *crashWriter) stepsAfter(batches int) map[string]int {
	steps := map[string]int{}
	for step := 1; step <= batches; step++ {
		steps[fmt.Sprint(w.name, "-lasting", step)] = step
	}
	if batches > 0 {
		steps[w.name+"-left"], steps[w.name+"-right"], steps[fmt.Sprint(w.name, "-moving", batches)] = batches, batches, batches
	}
	return steps
}

func (w *crashWriter) writeUntilCut(ctx context.Context, t *testing.T, client *restclient.Client, path string) {
	header := suite.Header(wire.HeaderIsBatch, "true", wire.HeaderBatchAtomic, "true",
		wire.HeaderPartitionKey, `["`+w.name+`"]`, "Prefer", "return=minimal")
	for {
		response, err := client.Do(ctx, http.MethodPost, path+"/docs", header, strings.NewReader(w.batch(w.acknowledged+1)))
		if err != nil {
			return
		}
		var results json.RawMessage
		_ = json.NewDecoder(response.Body).Decode(&results)
		response.Body.Close()
		if response.StatusCode != http.StatusOK {
			t.Errorf("batch %d of %s: %s %s", w.acknowledged+1, w.name, response.Status, results)
			return
		}
		w.acknowledged++
	}
}

func stepsOf(t *testing.T, source string, documents []string) map[string]int {
	t.Helper()
	steps := map[string]int{}
	for _, text := range documents {
		var document struct {
			ID   string
			Step int
		}
		if err := json.Unmarshal([]byte(text), &document); err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		if _, twice := steps[document.ID]; twice {
			t.Fatalf("%s holds %s twice", source, document.ID)
		}
		steps[document.ID] = document.Step
	}
	return steps
}

func stepsInLake(t *testing.T, node *suite.Node) map[string]int {
	t.Helper()
	rows, err := suite.ReadLake(t.Context(), filepath.Join(node.Data, "lake"), "crash", "steps")
	if err != nil {
		t.Fatal(err)
	}
	documents := make([]string, len(rows))
	for i, row := range rows {
		documents[i] = row.Doc
	}
	return stepsOf(t, "the lake", documents)
}

// requireWholeBatches fails unless the documents are exactly those that some number of whole batches leaves.
func requireWholeBatches(t *testing.T, source string, writers []*crashWriter, got map[string]int) {
	t.Helper()
	want := map[string]int{}
	for _, writer := range writers {
		maps.Copy(want, writer.stepsAfter(got[writer.name+"-left"]))
	}
	if !maps.Equal(got, want) {
		t.Fatalf("%s holds a torn batch or has lost a document (-want +got):\n%s", source, cmp.Diff(want, got))
	}
}

func TestKilledNodeKeepsEveryAcknowledgedBatch(t *testing.T) {
	node := suite.Start(t, binary, "--sync-interval", "50ms")
	path := node.CreateContainer("crash", `{"id":"steps","partitionKey":{"paths":["/writer"]}}`)
	writers := make([]*crashWriter, 8)
	for i := range writers {
		writers[i] = &crashWriter{name: fmt.Sprint("w", i)}
	}
	random := rand.New(rand.NewPCG(1, 1))
	var stored map[string]int
	for kill := range *kills {
		var running sync.WaitGroup
		for _, writer := range writers {
			running.Go(func() { writer.writeUntilCut(t.Context(), t, node.REST, path) })
		}
		time.Sleep(time.Duration(20+random.IntN(300)) * time.Millisecond)
		node.Kill()
		running.Wait()
		requireWholeBatches(t, "the lake of the dead node", writers, stepsInLake(t, node))

		if kill%3 == 2 { // die during recovery too
			if err := node.Launch(); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond)
			node.Kill()
		}
		node.Restart()
		exported := strings.FieldsFunc(node.CLI("export", "crash.steps"), func(r rune) bool { return r == '\n' })
		stored = stepsOf(t, "the store", exported)
		requireWholeBatches(t, "the store", writers, stored)
		for _, writer := range writers {
			// The one batch that was in flight may have been applied.
			applied := stored[writer.name+"-left"]
			if applied != writer.acknowledged && applied != writer.acknowledged+1 {
				t.Fatalf("kill %d: %s has %d batches, of %d acknowledged", kill, writer.name, applied, writer.acknowledged)
			}
			writer.acknowledged = applied
		}
		node.WantSQL(`SELECT count(*), count(DISTINCT id) FROM crash.steps`, fmt.Sprintf("[[%d,%[1]d]]", len(stored)))
	}
	node.CLI("flush")
	if err := node.Stop(); err != nil {
		t.Fatal(err)
	}
	if inLake := stepsInLake(t, node); len(stored) == 0 || !maps.Equal(inLake, stored) {
		t.Fatalf("the lake differs from the store's %d documents:\n%s", len(stored), cmp.Diff(stored, inLake))
	}
	t.Logf("%d kills, %d documents", *kills, len(stored))
}
