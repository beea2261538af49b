// Package record drives writers and subscribers against one container over REST, while its caller injects faults,
// and records the history for package validate. The container is partitioned by /key. A Recorder's methods may run
// concurrently.
package record

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/test/feed/validate"
)

// Keys is how many partition keys the writers use.
const Keys = 24

const (
	idsPerKey   = 6
	retryPause  = 20 * time.Millisecond
	callTimeout = 10 * time.Second
)

// Key returns the nth partition key.
func Key(n int) string { return fmt.Sprintf(`["k%d"]`, n) }

// Recorder collects the history of one container.
type Recorder struct {
	// Client is called for each request, and may choose another node each time.
	Client              func() *restclient.Client
	Database, Container string

	mu      sync.Mutex
	history validate.History
	counter int
}

func (r *Recorder) container() restclient.Container {
	return r.Client().Container(r.Database, r.Container)
}

// unique returns a new number.
func (r *Recorder) unique() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counter++
	return r.counter
}

// Write commits random transactions until ctx ends. Some are refused, because they delete what is not there.
func (r *Recorder) Write(ctx context.Context, random *rand.Rand, pause time.Duration) {
	for ctx.Err() == nil {
		var t validate.Transaction
		key := Key(random.IntN(Keys))
		for i, id := range random.Perm(idsPerKey)[:1+random.IntN(3)] {
			write := validate.Write{Identity: validate.Identity{Key: key, ID: strconv.Itoa(id)}}
			if i == 0 || random.IntN(3) > 0 {
				write.Value = strconv.Itoa(r.unique())
			}
			t.Writes = append(t.Writes, write)
		}
		t.Outcome, t.First = r.commit(context.WithoutCancel(ctx), t.Writes)
		r.mu.Lock()
		r.history.Transactions = append(r.history.Transactions, t)
		r.mu.Unlock()
		if time.Sleep(pause); t.Outcome == validate.Unknown {
			time.Sleep(retryPause)
		}
	}
}

func (r *Recorder) commit(ctx context.Context, writes []validate.Write) (_ validate.Outcome, first uint64) {
	operations := make([]string, len(writes))
	for i, write := range writes {
		operations[i] = fmt.Sprintf(`{"operationType":"Delete","id":%q}`, write.ID)
		if write.Value != "" {
			operations[i] = fmt.Sprintf(`{"operationType":"Upsert","resourceBody":{"id":%q,"key":%s,"value":%q}}`,
				write.ID, strings.Trim(write.Key, "[]"), write.Value)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	response, err := r.Client().Do(ctx, http.MethodPost, restclient.ContainerPath(r.Database, r.Container)+"/docs",
		http.Header{wire.HeaderIsBatch: {"true"}, wire.HeaderPartitionKey: {writes[0].Key}},
		strings.NewReader("["+strings.Join(operations, ",")+"]"))
	if err != nil {
		return validate.Unknown, 0
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusMultiStatus {
		return validate.Refused, 0
	}
	var results []struct{ ETag string }
	if json.NewDecoder(response.Body).Decode(&results) != nil {
		return validate.Unknown, 0
	}
	var epoch, container uint64
	if _, err := fmt.Sscanf(results[0].ETag, `"%x-%x-%x"`, &epoch, &container, &first); err != nil {
		panic(fmt.Sprintf("the etag %s does not end with a seq: %v", results[0].ETag, err))
	}
	return validate.Acknowledged, first
}

// History reads the container's documents and returns the history. All writers and subscribers must have returned.
func (r *Recorder) History(ctx context.Context) (validate.History, error) {
	var lines bytes.Buffer
	if err := r.container().Export(ctx, &lines); err != nil {
		return r.history, err
	}
	r.history.Documents = map[validate.Identity]string{}
	for line := range bytes.Lines(lines.Bytes()) {
		var document struct{ ID, Key, Value string }
		if err := json.Unmarshal(line, &document); err != nil {
			return r.history, err
		}
		r.history.Documents[validate.Identity{Key: fmt.Sprintf("[%q]", document.Key), ID: document.ID}] = document.Value
	}
	return r.history, nil
}
