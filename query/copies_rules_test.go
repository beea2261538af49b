package query_test

import (
	"encoding/json"
	"testing"

	"github.com/freshetdb/freshet/analytical/analyticaltest"
	"github.com/freshetdb/freshet/analytical/schema"
)

// Rules change what a file's rows mean, at times without changing any column's type.
func TestACopyFromBeforeNewRulesChangesNoAnswer(t *testing.T) {
	n := newCopyingNode(t)
	c := n.numbered("c", 20)
	c.Put(`{"id":"odd","n":"many","text":5,"o":{"text":"x","secret":1},"hollow":{},"list":[{"a":1,"b":2}]}`)
	n.flush()
	const sql = "SELECT n, text, o, o.text, hollow, list FROM db.c ORDER BY id"
	before := n.rows(sql)
	for _, settings := range []string{
		`{"pins":{"/n":"bigint"}}`,
		`{"pins":{"/n":"string"}}`,
		`{"pins":{"/text":"string","/o/text":"bigint"}}`,
		`{"exclude":["/o/secret"]}`,
		`{"pins":{"/o":"json"},"exclude":["/list/[]/b"]}`,
		`{"pins":{"/text":"bigint"}}`,
	} {
		n.heat(sql)
		var rules schema.Rules
		if err := json.Unmarshal([]byte(settings), &rules); err != nil || rules.Validate() != nil {
			t.Fatal(settings, err, rules.Validate())
		}
		c.SetLake(settings)
		c.Batch(analyticaltest.Directive(rules.Directive()))
		got := n.rows(sql)
		n.runner.Forget()
		if want := n.rows(sql); got != want || want == before {
			t.Errorf("%s gives %s with the copy, %s without, and before %s", settings, got, want, before)
		}
		before = got
	}
}
