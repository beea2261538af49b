package control

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/suite"
)

const dayUse = "SELECT bytes_processed FROM sys.scans WHERE period = 'day'"

func TestAQueryThatRanCountsEvenIfItFailed(t *testing.T) {
	node := startShop(t)
	for _, statement := range []string{"SELECT n FROM shop.orders", "SELECT error(sum(n)::VARCHAR) FROM shop.orders", "SELECT typo FROM (PIVOT shop.orders ON n)"} {
		before := node.SQL(dayUse)
		if _, err := ask(t, node.REST, sql(statement)); node.SQL(dayUse) == before {
			t.Errorf("%s gave %v and counted nothing", statement, err)
		}
	}
}

func TestFilesStayWithinTheBudgetAndTheSpillSpace(t *testing.T) {
	source := t.TempDir()
	content := "n\n" + strings.Repeat("1\n", 100)
	if err := os.WriteFile(filepath.Join(source, "a.csv"), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	node := startShop(t, "--external", "files="+source, "--sql-spill", "1MB")
	const create = "CREATE EXTERNAL TABLE %s WITH (LOCATION = '%s', DATA_SOURCE = files) %s"
	node.CLI("budget", "--query", "100")
	_, err := ask(t, node.REST, sql(fmt.Sprintf(create, "inferred", "a.csv", "")))
	expect.Error(t, err, "limit for one query is 100 bytes", "declaring")
	node.SQL(fmt.Sprintf(create, "declared (n INT)", "a.csv", ""))
	node.CLI("budget", "--query", "0")
	node.SQL(fmt.Sprintf(create, "inferred", "a.csv", ""))
	node.SQL("DESCRIBE inferred")
	node.WantSQL(dayUse, fmt.Sprintf("[[%d]]", len(content)))

	_, err = ask(t, node.REST, sql(fmt.Sprintf(create, "endless", "endless.csv", "AS "+endlessRows)))
	expect.Error(t, err, "--sql-spill")
	if left, _ := os.ReadDir(source); len(left) != 1 {
		t.Errorf("the source has %v", left)
	}
}

func TestDefinitionsAndBudgetsReachEveryNodeAndABackup(t *testing.T) {
	flags := []string{"--external", "files=" + t.TempDir()}
	shared := append([]string{"--lake", t.TempDir()}, flags...)
	first := startShop(t, shared...)
	nodes := []*suite.Node{first, first.Join(shared...), first.Join(shared...)}
	wantEverywhere := func(statement, want string) {
		t.Helper()
		for _, node := range nodes {
			node.WantSQL(statement, want)
			node.WantSQL(statement, want) // from the cache, if it reads no files
		}
	}
	for i, node := range nodes {
		node.SQL(fmt.Sprintf("CREATE OR REPLACE VIEW shop.v AS SELECT n + %d AS n FROM shop.orders", i))
		wantEverywhere("FROM shop.v", fmt.Sprintf("[[%d]]", 1+i))
	}
	nodes[1].SQL("CREATE EXTERNAL TABLE kept WITH (LOCATION = 'kept.csv', DATA_SOURCE = files) AS FROM shop.v")
	wantEverywhere("FROM kept", "[[3]]")
	nodes[2].CLI("budget", "--month", "1GB")

	backup, data := filepath.Join(t.TempDir(), "backup"), filepath.Join(t.TempDir(), "data")
	first.CLI("backup", backup)
	first.CLI("restore", backup, "--data", data)
	nodes = append(nodes, startAt(t, data, first.Key, flags...))
	wantEverywhere("FROM shop.v JOIN kept USING (n)", "[[3]]")
	wantEverywhere("SELECT budget FROM sys.scans WHERE period = 'month'", "[[1000000000]]")
}
