package upkeep

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// table maps ids to the text of their v.
type table map[string]string

func (m table) rows() string {
	var rows []string
	for _, id := range slices.Sorted(maps.Keys(m)) {
		rows = append(rows, fmt.Sprintf(`[%q,%q]`, id, m[id]))
	}
	return "[" + strings.Join(rows, ",") + "]"
}

func TestSQLTimeTravelAndTheFeedAgreeWithAModel(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			n := start(t, `{"id":"c","defaultTtl":-1}`)
			random := rand.New(rand.NewPCG(seed, 0))
			present, versions := table{"kept": "0"}, map[int64]table{}
			changes := []string{"kept 0"}
			n.put(`{"id":"kept","v":0}`)
			const query = `SELECT id, v::VARCHAR FROM db.c %s ORDER BY id`
			for step := range 150 {
				id, v := strconv.Itoa(random.IntN(15)), strconv.Itoa(step)
				switch choice := random.IntN(100); {
				case choice < 10 && present[id] != "":
					n.Send(http.MethodDelete, path+"/docs/"+id, "")
					delete(present, id)
					changes = append(changes, id+" ")
				case choice < 70:
					literal := v
					if step > 75 && choice%8 == 0 { // widens the column
						literal = strconv.Quote(v)
					}
					n.put(fmt.Sprintf(`{"id":%q,"v":%s,"p%d":1}`, id, literal, step/30))
					present[id], changes = v, append(changes, id+" "+v)
				case choice < 82:
					versions[n.flush()] = maps.Clone(present)
				case choice < 85:
					n.Kill()
					n.Restart()
				case choice < 88:
					n.Send(http.MethodDelete, path, "")
					n.CLI("undrop", "db.c")
				default:
					n.WantSQL(fmt.Sprintf(query, ""), present.rows())
				}
			}
			for version, then := range versions {
				n.WantSQL(fmt.Sprintf(query, fmt.Sprintf("AT (VERSION => %d)", version)), then.rows())
			}
			var fed []string
			for line := range strings.Lines(n.CLI("feed", "db.c", "--from", "beginning", "--all-versions")) {
				var change struct {
					ID       string
					Document struct{ V json.Number }
				}
				n.check(json.Unmarshal([]byte(line), &change))
				fed = append(fed, change.ID+" "+change.Document.V.String())
			}
			if !slices.Equal(fed, changes) {
				t.Errorf("the feed has %q\nwant %q", fed, changes)
			}
		})
	}
}
