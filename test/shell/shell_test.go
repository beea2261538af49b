// Package shell_test drives `freshet sql` through a terminal, and gives it scripts.
package shell_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/hinshun/vt10x"

	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

var binary process.Binary

func TestMain(m *testing.M) { os.Exit(suite.Main(m, &binary)) }

func startShop(t *testing.T) *suite.Node {
	node := suite.Start(t, binary)
	orders := node.CreateContainer("shop", `{"id":"orders"}`)
	node.Send("POST", orders+"/docs", `{"id":"a","customer":{"country":"Perú"},"total":12345678901234567890123,"note":"`+strings.Repeat("long ", 40)+`"}`)
	return node
}

type terminal struct {
	t      *testing.T
	keys   *os.File
	screen vt10x.Terminal
	exited chan error
}

func openShell(t *testing.T, node *suite.Node) *terminal {
	command := node.Command(t.Context(), "sql")
	command.Env = append(command.Env, "TERM=xterm", "INPUTRC="+os.DevNull)
	keys, err := pty.StartWithSize(command, &pty.Winsize{Rows: 200, Cols: 70})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { keys.Close() })
	shell := &terminal{t, keys, vt10x.New(vt10x.WithSize(70, 200), vt10x.WithWriter(keys)), make(chan error, 1)}
	go func() { _, _ = keys.WriteTo(shell.screen) }()
	go func() { shell.exited <- command.Wait() }()
	shell.press("", `freshet>\s*$`)
	return shell
}

// press types keys, and waits until the screen matches a pattern.
func (s *terminal) press(keys, pattern string) {
	s.t.Helper()
	if _, err := s.keys.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
	suite.Eventually(s.t, "the screen shows "+pattern, func() error {
		if screen := strings.TrimSpace(s.screen.String()); !regexp.MustCompile("(?s)" + pattern).MatchString(screen) {
			return fmt.Errorf("it shows\n%s", screen)
		}
		return nil
	})
}

func TestShell(t *testing.T) {
	node := startShop(t)
	shell := openShell(t, node)
	const answered = `.*Time: [\d.]+m?s\s+freshet>$`

	shell.press("SELECT 'ñ;b' AS first,\r", `first,`)
	shell.press("40 + 2 AS second;\r", `ñ;b +42`+answered)

	shell.press("FROM shop.ord\t", `FROM shop\.orders$`)
	shell.press(" o SELECT o.customer.cou\t", `o\.customer\.country$`)
	shell.press(";\r", `Perú`+answered)

	shell.press("SELECT note, total FROM shop.orders;\r", `long long .{0,40}…  12345678901234567890123`+answered)
	shell.press("SELECT total, total + 1 AS b, total + 2 AS c FROM shop.orders;\r", `--- row 1 ---.*c +12345678901234567890125`+answered)

	shell.press("SELECT nope FROM shop.orders;\r", `Error: .*nope.*freshet>$`)
	shell.press("\\d shop.orders\r", `column_name.*customer.*freshet>$`)

	const running = "SELECT count(*) FROM sys.queries WHERE state = 'running' AND sql LIKE 'SELECT sum(hash%'"
	awaitRunning := func(want string) {
		suite.Eventually(t, want+" queries run", func() error {
			if got := node.SQL(running); got != want {
				return fmt.Errorf("%s do", got)
			}
			return nil
		})
	}
	shell.press("SELECT sum(hash(range)) FROM range(1e15::BIGINT);\r", `BIGINT\);`)
	awaitRunning("[[1]]")
	shell.press("\x03", `Cancelled\.\s+freshet>$`)
	awaitRunning("[[0]]")

	shell.press("\\use shop\r", `shop>$`)
	shell.press("SELECT id || '!' FROM orders;\r", `a!.*shop>$`)
	shell.press("\x04", ``)
	if err := <-shell.exited; err != nil {
		t.Fatal(err)
	}

	openShell(t, node).press("\x1b[A", `freshet> SELECT id \|\| '!' FROM orders;$`)
}

func TestTypingAtTheBottomOfTheScreenKeepsWhatIsAbove(t *testing.T) {
	shell := openShell(t, startShop(t))
	shell.press("FROM range(300);\r", `\(300 rows\)\s+Time: \S+\s+freshet>$`)
	shell.press("-- ", `freshet> --$`)
	for typed := 1; typed <= 150; typed++ {
		shell.press("x", fmt.Sprintf(`\(300 rows\)\s+Time: \S+ *\n *\nfreshet> -- (x\s*){%d}$`, typed))
	}
}

func TestScripts(t *testing.T) {
	node := startShop(t)
	const script = "\uFEFF-- a report; with a comment\r\nCREATE VIEW shop.ids AS SELECT id FROM shop.orders;\r\n" +
		"SELECT id, ';' AS \"a;b\" FROM shop.ids; /* ; */\r\nDROP VIEW shop.ids\r\n"
	file := filepath.Join(t.TempDir(), "report.sql")
	if err := os.WriteFile(file, []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, want := node.CLI("sql", "--format", "json", "--file", file), `{"id":"a","a;b":";"}`+"\n"; got != want {
		t.Errorf("the file gave %q, want %q", got, want)
	}

	piped := node.Command(t.Context(), "sql", "--format", "csv")
	piped.Stdin = strings.NewReader("SELECT 1 AS one;\n\nSELECT\nnope;\nSELECT 3 AS three;")
	got, err := process.Output(piped)
	if strings.Contains(got, "three") || !strings.HasPrefix(got, "one") || err == nil || !strings.Contains(err.Error(), "begins on line 3") {
		t.Errorf("a script that fails gave %q and %v", got, err)
	}
}
