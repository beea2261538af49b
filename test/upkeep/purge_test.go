package upkeep

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/test/suite"
)

// traces lists the files below the data folder that hold the word "zsecret", as bytes or in a Parquet value.
func (n node) traces() (found []string) {
	n.check(filepath.WalkDir(n.Data, func(path string, entry fs.DirEntry, err error) error {
		var content []byte
		if err == nil && !entry.IsDir() {
			content, err = os.ReadFile(path)
		}
		if bytes.HasPrefix(content, []byte("PAR1")) && bytes.HasSuffix(content, []byte("PAR1")) {
			content = append(content, n.parquetValues(content)...)
		}
		if bytes.Contains(content, []byte("zsecret")) {
			found = append(found, path)
		}
		if errors.Is(err, fs.ErrNotExist) { // the node is running
			return nil
		}
		return err
	}))
	return found
}

func (n node) parquetValues(content []byte) (values []byte) {
	reader := parquet.NewReader(bytes.NewReader(content))
	for rows := make([]parquet.Row, 1); ; {
		count, err := reader.ReadRows(rows)
		for _, row := range rows[:count] {
			for _, value := range row {
				values = append(values, value.String()...)
			}
		}
		if errors.Is(err, io.EOF) {
			return values
		}
		n.check(err)
	}
}

// plantSecret leaves versions of a document in old and new files of the lake, and in the tail.
func (n node) plantSecret() {
	n.put(`{"id":"a","v":1,"s":{"k":1}}`, `{"id":"zsecret","v":"zsecret","zsecret":1,"s":{"zsecret":[1]}}`)
	n.flush()
	n.put(`{"id":"b","v":2}`)
	n.flush()
	n.put(`{"id":"zsecret","v":"zsecret again","ttl":1}`)
	n.SQL(`SELECT * FROM db.c`)
	if len(n.traces()) < 3 {
		n.t.Fatalf("the search finds only %v", n.traces())
	}
}

func (n node) wantNoTrace() {
	n.t.Helper()
	if found := n.traces(); len(found) > 0 {
		n.t.Fatalf("the document is still in %v", found)
	}
}

func (n node) wantTheOthers() {
	n.t.Helper()
	n.WantSQL(`SELECT id, s.k FROM db.c ORDER BY id`, `[["a",1],["b",null]]`)
}

func TestPurgeErasesAnArchivedRowAndItsPropertyNames(t *testing.T) {
	n := start(t, `{"id":"c","defaultTtl":-1,"analyticalStorageTtl":-1}`)
	n.plantSecret()
	n.await("the document is archived", func(c wire.ContainerStatus) bool { return c.Archived == 1 })
	n.CLI("purge", "db.c", "zsecret")
	n.wantNoTrace()
	n.wantTheOthers()
	n.wantError(n.trySQL(`SELECT * FROM db.c AT (VERSION => 0)`), "oldest available")
}

func TestPurgeReachesDroppedContainers(t *testing.T) {
	for _, successor := range []string{"", `{"id":"c"}`} {
		t.Run("successor="+successor, func(t *testing.T) {
			n := start(t, `{"id":"c"}`)
			n.plantSecret()
			n.Send(http.MethodDelete, path, "")
			if successor != "" {
				n.CreateContainer("db", successor)
				n.put(`{"id":"zsecret"}`, `{"id":"other"}`)
			}
			n.CLI("purge", "db.c", "zsecret")
			n.wantNoTrace()
			if successor != "" {
				n.WantSQL(`SELECT id FROM db.c`, `[["other"]]`)
				return
			}
			n.CLI("undrop", "db.c")
			n.wantTheOthers()
		})
	}
}

func TestPurgeFinishesAfterACrash(t *testing.T) {
	n := start(t, `{"id":"c"}`)
	n.plantSecret()
	back := n.takeLakeAway()
	n.wantError(n.try(http.MethodPost, path+"/purge", `{"ids":["zsecret"]}`), "not yet erased everywhere")
	n.Kill()
	back()
	n.Restart()
	suite.Eventually(t, "the purge is done", func() error {
		if status := n.status(); status.Purges > 0 {
			return fmt.Errorf("it is pending: %s", strings.Join(status.Problems, "; "))
		}
		return nil
	})
	n.wantNoTrace()
	n.wantTheOthers()
}
