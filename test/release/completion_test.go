//go:build interop

package release_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/suite"
)

func TestTabInBash(t *testing.T) {
	n := suite.Start(t, binary)
	n.Send("POST", n.CreateContainer("shop", `{"id":"orders"}`)+"/docs", `{"id":"1","total":5}`)
	n.CreateContainer("my.db", `{"id":"big lines"}`)
	n.CreateContainer("odd", `{"id":"$(touch ran)"}`)
	n.Send("DELETE", n.CreateContainer("shop", `{"id":"dropped"}`), "")
	n.CLI("feed", "shop.orders", "--group", "billing")
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{"rows.csv": "", "folder/file": "", "follower": "", "startup": `
source /usr/share/bash-completion/bash_completion
source <(freshet completion bash)
bind -x '"\C-t": eval "printf \"[%s]\" $READLINE_LINE" >>lines; echo >>lines; READLINE_LINE='
: >lines
PS1='ready>'`})

	shell := exec.CommandContext(t.Context(), "bash", "--noprofile", "--rcfile", "startup", "-i")
	shell.Dir = dir
	shell.Env = append(n.Command(t.Context()).Env, "PATH="+filepath.Dir(string(binary))+":"+os.Getenv("PATH"), "HISTFILE=")
	terminal, err := pty.Start(shell)
	expect.NoError(t, err)
	defer func() { _, _, _ = terminal.Close(), shell.Process.Kill(), shell.Wait() }()
	screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	expect.NoError(t, err)
	defer screen.Close()
	go func() { _, _ = io.Copy(screen, terminal) }()
	expect.Eventually(t, "bash prompts", func() bool { return strings.Contains(read(t, screen.Name()), "ready>") })

	typed := 0
	for keys, want := range map[string]string{
		"sch\tsh\t":                       "[schema][shop.orders]",
		"schema pin shop.orders /to\t":    "[schema][pin][shop.orders][/total]",
		"export od\t":                     "[export][odd.$(touch ran)]",
		`export \"my` + "\t":              `[export]["my.db".big lines]`,
		"undrop \t":                       "[undrop][shop.dropped]",
		"import shop.orders ro\t":         "[import][shop.orders][rows.csv]",
		"feed shop.orders --gr\t\t":       "[feed][shop.orders][--group][billing]",
		"groups reset shop.orders \t":     "[groups][reset][shop.orders][billing]",
		"sql --format c\t--database sh\t": "[sql][--format][csv][--database][shop]",
		"check --data fol\t":              "[check][--data][folder/]",
		"keys rotate s\t":                 "[keys][rotate][secondary]",
		"status ro\t":                     "[status][ro]",
	} {
		_, err := terminal.WriteString("freshet " + keys + "\x14")
		expect.NoError(t, err)
		typed++
		expect.EventuallyNoError(t, "bash has taken "+keys, func() error {
			if lines := read(t, dir, "lines"); strings.Count(lines, "\n") < typed {
				return fmt.Errorf("it shows %q", read(t, screen.Name()))
			}
			return nil
		})
		if got := strings.Split(read(t, dir, "lines"), "\n")[typed-1]; got != "[freshet]"+want {
			t.Errorf("%q became %s, want %s", keys, got, want)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
		t.Error("a container's name was run as a command")
	}
}
