package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

const secret = "the-canary-sings"

func TestNothingOutsideASourceIsReadOrWritten(t *testing.T) {
	base, data := t.TempDir(), t.TempDir()
	// The engine may read the other source, so only the checks on locations keep it from this one.
	source, outside := filepath.Join(base, "taxi"), filepath.Join(base, "taxi2")
	expect.NoError(t, errors.Join(os.Mkdir(source, 0o700), os.Mkdir(outside, 0o700)))
	canary := filepath.Join(outside, "canary.csv")
	expect.NoError(t, os.WriteFile(canary, []byte("secret\n"+secret+"\n"), 0o600))
	r := startRig(t, source, node.Config{Data: data, External: []string{"taxi=" + source, "other=" + outside}})
	r.put("shop.orders", `{"id":"`+secret+`"}`)
	r.call("POST", "/flush", "")
	r.write("plain/a.csv", "n\n1\n")
	r.write("mixed/a.csv", "secret\nnone\n")
	for name, target := range map[string]string{
		"file.csv": canary, "relative.csv": "../taxi2/canary.csv", "dir": outside, "up": "..", "chain.csv": "file.csv", "mixed/b.csv": canary,
		"data": data, "lake": r.node.Lake, "dangling.csv": filepath.Join(outside, "new.csv"), "loop": "loop", "inside.csv": "plain/a.csv",
	} {
		expect.NoError(t, os.Symlink(target, filepath.Join(source, name)))
	}
	expect.NoError(t, syscall.Mkfifo(filepath.Join(source, "pipe.csv"), 0o600))
	r.expect("FROM OPENROWSET(BULK 'canary.csv', DATA_SOURCE = other)", secret)
	r.expect("FROM OPENROWSET(BULK 'inside.csv', DATA_SOURCE = taxi)", "1")
	before := tree(t, base)

	for _, location := range []string{
		canary, "file://" + canary, "../taxi2/canary.csv", "plain/../../taxi2/canary.csv", `..\taxi2\canary.csv`, "./../taxi2/", "..", "/", "../*/canary.csv",
		"file.csv", "relative.csv", "chain.csv", "dir/canary.csv", "dir/", "dir/*", "dir/new/", "dir/new.csv", "d*/canary.csv", "up/taxi2/canary.csv",
		"mixed/", "mixed/*.csv", "*", "**", "**/canary.csv", ".*/*/canary.csv", "??/taxi2/canary.csv", "dangling.csv", "loop", "pipe.csv",
		"data/", "data/key", "data/new/", "lake/shop/orders/*.parquet", "lake/new/",
	} {
		for _, form := range []string{
			"FROM OPENROWSET(BULK '%s', DATA_SOURCE = taxi, FORMAT = CSV)",
			"DESCRIBE FROM OPENROWSET(BULK '%s', DATA_SOURCE = taxi, FORMAT = PARQUET)",
			"CREATE VIEW v AS FROM OPENROWSET(BULK '%s', DATA_SOURCE = taxi, FORMAT = CSV)",
			"CREATE EXTERNAL TABLE t (secret VARCHAR) WITH (LOCATION = '%s', DATA_SOURCE = taxi, FILE_FORMAT = CSV)",
			"CREATE EXTERNAL TABLE t WITH (LOCATION = '%s', DATA_SOURCE = taxi, FILE_FORMAT = CSV) AS SELECT 1 AS n",
		} {
			statement := fmt.Sprintf(form, location)
			if a := r.sql(statement); a.Code != "BadRequest" && a.Code != "Conflict" || strings.Contains(a.Message, secret) {
				t.Errorf("%s: %s", statement, a)
			}
		}
	}
	fill := strings.NewReplacer("CANARY", canary, "NEW", filepath.Join(outside, "new.csv"), "FILES", "WITH (LOCATION = 'out/', DATA_SOURCE = taxi, FILE_FORMAT = CSV)")
	for _, statement := range []string{
		"FROM 'CANARY'", "FROM read_csv('CANARY')", "CREATE VIEW v AS FROM 'CANARY'", "CREATE VIEW v AS FROM read_text('CANARY')",
		"CREATE VIEW v AS FROM query('FROM ''CANARY''')", "CREATE VIEW v AS SELECT 1; COPY (SELECT 1) TO 'NEW'", `CREATE VIEW v("a) AS x, 'CANARY' y(b) AS SELECT 1`,
		"CREATE EXTERNAL TABLE t FILES AS FROM 'CANARY'", "CREATE EXTERNAL TABLE t FILES AS SELECT 1)) TO 'NEW' --", "CREATE EXTERNAL TABLE t FILES AS SELECT 1; COPY (SELECT 1) TO 'NEW'",
		"FROM OPENROWSET(BULK 'CANARY')", "FROM OPENROWSET(BULK 'canary.csv', DATA_SOURCE = '../taxi2')",
		"FROM OPENROWSET(BULK 'plain/a.csv', DATA_SOURCE = taxi) WITH (n DECIMAL((SELECT len(secret) FROM 'CANARY'), 0))",
		"FROM OPENROWSET(BULK 'plain/a.csv', DATA_SOURCE = taxi) WITH (n ENUM(SELECT secret FROM 'CANARY'))",
		"FROM OPENROWSET(BULK 'plain/a.csv', DATA_SOURCE = taxi), 'CANARY'",
	} {
		if a := r.sql(fill.Replace(statement)); a.Code != "BadRequest" || strings.Contains(a.Message, secret) {
			t.Errorf("%s: %s", statement, a)
		}
	}
	if after := tree(t, base); after != before {
		t.Errorf("the files were\n%s\nand are\n%s", before, after)
	}
	r.expect("FROM OPENROWSET(BULK 'canary.csv', DATA_SOURCE = other)", secret)
	r.expect("SELECT count(*) FROM sys.tables WHERE kind <> 'container'", "0")

	// A link that comes after the table was made is refused too.
	r.expect("CREATE EXTERNAL TABLE later WITH (LOCATION = 'plain/', DATA_SOURCE = taxi, FILE_FORMAT = CSV)", "")
	expect.NoError(t, os.Symlink(canary, filepath.Join(source, "plain/b.csv")))
	r.expect("FROM later", `BadRequest: data source taxi: "plain/b.csv" is gone, or is a link that leads to nothing within the data source`)
}

func TestASourceMayNotOverlapTheNodesOwnFolders(t *testing.T) {
	base := t.TempDir()
	data, lake, link := filepath.Join(base, "a", "data"), filepath.Join(base, "b", "lake"), filepath.Join(base, "link")
	expect.NoError(t, os.Symlink(data, link))
	for _, source := range []string{data, filepath.Dir(data), filepath.Join(data, "store"), lake, filepath.Dir(lake), filepath.Join(lake, "shop"), link, base} {
		running, err := node.Start(t.Context(), node.Config{Data: data, Lake: lake, External: []string{"taxi=" + source}})
		if err == nil {
			expect.NoError(t, running.Close())
		}
		if !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "overlaps") {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestOneOfRivalWritersWins(t *testing.T) {
	for _, form := range []string{
		"CREATE EXTERNAL TABLE t%d WITH (LOCATION = 'out/', DATA_SOURCE = taxi, FILE_FORMAT = PARQUET) AS SELECT %[1]d AS n",
		"CREATE EXTERNAL TABLE t WITH (LOCATION = 'out%d/', DATA_SOURCE = taxi, FILE_FORMAT = PARQUET) AS SELECT %[1]d AS n",
	} {
		r := newRig(t)
		answers := make([]answer, 6)
		var writers sync.WaitGroup
		for i := range answers {
			writers.Go(func() { answers[i] = r.sql(fmt.Sprintf(form, i)) })
		}
		writers.Wait()
		for i, a := range answers {
			if a.Code == "" {
				r.expect("FROM "+r.sql("SELECT name FROM sys.tables").String(), fmt.Sprint(i))
			} else if a.Code != "Conflict" {
				t.Error(a)
			}
		}
		r.expect("SELECT count(*) FROM sys.tables", "1")
		if left := strings.Fields(tree(t, r.source)); len(left) != 2 {
			t.Errorf("the source holds %q", left)
		}
	}
}

func TestDefinitionsOutliveTheProcess(t *testing.T) {
	config := node.Config{Data: t.TempDir()}
	r := startRig(t, "", config)
	r.put("shop.orders", `{"id":"1"}`)
	r.expect("CREATE VIEW ids AS SELECT id FROM shop.orders", "")
	expect.NoError(t, r.node.Close())
	startRig(t, "", config).expect("FROM ids", "1")
}
