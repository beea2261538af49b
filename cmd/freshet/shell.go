package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/reeflective/readline"
	"github.com/reeflective/readline/inputrc"
	"golang.org/x/term"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/version"
	"github.com/freshetdb/freshet/query/duckdb/guard"
)

const shellHelp = `A statement runs once it ends with a semicolon. Tab completes tables and columns, Ctrl-R searches the history,
and Ctrl-C cancels a query.

  \d [NAME]                 list the tables, or describe one
  \use DATABASE             look there for names that give no database
  \format table|json|csv    a table cuts long text to fit the terminal; the others never cut
  \engine embedded|spark
  \q                        leave, as Ctrl-D does
`

// shell reads statements from a terminal.
type shell struct{ *sqlRunner }

func runShell(ctx context.Context, runner *sqlRunner) error {
	var status wire.Status
	if err := runner.client.Call(ctx, "GET", "/status", nil, &status); err != nil {
		return err
	}
	fmt.Fprintf(runner.out, "Freshet %s, node %s. Type \\? for help.\n", version.Number, printable(status.Version))

	// Ctrl-C ends a query here, and not the program.
	ctx = context.WithoutCancel(ctx)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	signal.Reset(syscall.SIGTERM)

	s := shell{runner}
	editor := s.newEditor(ctx)
	for {
		input, err := editor.Readline()
		switch input = strings.TrimSpace(input); {
		case errors.Is(err, readline.ErrInterrupt):
		case errors.Is(err, io.EOF) || isFarewell(input):
			return nil
		case err != nil:
			return err
		default:
			if err := s.answer(ctx, input); err != nil {
				printError(os.Stderr, "Error: ", err)
			}
		}
	}
}

func (s shell) newEditor(ctx context.Context) *readline.Shell {
	editor := readline.NewShell()
	editor.Prompt.Primary(func() string { return printable(cmp.Or(s.request.Database, "freshet")) + "> " })
	editor.AcceptMultiline = func(line []rune) bool { return isComplete(strings.TrimSpace(string(line))) }
	editor.Completer = func(line []rune, cursor int) readline.Completions {
		word, candidates := s.complete(ctx, string(line), string(line[:cursor]))
		completions := readline.CompleteValues(candidates...)
		completions.PREFIX = word
		return completions
	}
	for option, on := range map[string]bool{
		"completion-ignore-case": true, "enable-bracketed-paste": true,
		"convert-meta": false, "input-meta": true, "output-meta": true, // for letters beyond ASCII
		"cursor-position-probe": false, // it loses keys that are typed ahead
	} {
		_ = editor.Config.Set(option, on) // it only fills a map
	}
	// Without that probe the editor needs a free row below the input, and one more when the input has just filled its
	// row. Stepping down and back up makes them.
	editor.SyntaxHighlighter = func(line []rune) string { return string(line) + "\v\v\x1b[2A" }
	for keys, action := range map[string]string{`\M-[A`: "up-line-or-history", `\M-[B`: "down-line-or-history"} {
		_ = editor.Config.Bind("emacs", inputrc.Unescape(keys), action, false)
	}
	// Without a cache folder, the history lasts as long as the shell.
	if cache, err := os.UserCacheDir(); err == nil && os.MkdirAll(filepath.Join(cache, "freshet"), 0o700) == nil {
		editor.History.AddFromFile("history", filepath.Join(cache, "freshet", "sql-history"))
	}
	return editor
}

func isFarewell(input string) bool {
	word := strings.ToLower(strings.TrimSuffix(input, ";"))
	return word == `\q` || word == "exit" || word == "quit"
}

func isComplete(input string) bool {
	statements := guard.SplitScript(input)
	return input == "" || input[0] == '\\' || input == "help" || isFarewell(input) ||
		len(statements) > 0 && statements[len(statements)-1].Terminated || len(statements) == 0 && strings.HasSuffix(input, ";")
}

func (s shell) answer(ctx context.Context, input string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	s.width, _, _ = term.GetSize(int(os.Stdout.Fd())) // 0 if the output is no terminal
	if strings.HasPrefix(input, `\`) || input == "help" {
		command, argument, _ := strings.Cut(strings.TrimSuffix(input, ";"), " ")
		return s.obey(ctx, command, strings.TrimSpace(argument))
	}
	for _, statement := range guard.SplitScript(input) {
		started := time.Now()
		if err := s.run(ctx, statement.SQL); ctx.Err() != nil {
			fmt.Fprintln(os.Stderr, "\nCancelled.")
			return nil
		} else if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Time: %v\n\n", time.Since(started).Round(100*time.Microsecond))
	}
	return nil
}

func (s shell) obey(ctx context.Context, command, argument string) error {
	switch command {
	case `\?`, "help":
		fmt.Fprint(s.out, shellHelp)
	case `\d`, `\dt`:
		if argument == "" {
			return s.run(ctx, "SHOW TABLES")
		}
		return s.run(ctx, "DESCRIBE "+argument)
	case `\use`:
		s.request.Database = argument
	case `\engine`:
		s.request.Engine = argument
	case `\format`:
		return s.format.Set(argument)
	default:
		return fmt.Errorf(`there is no command %s: \? lists them`, command)
	}
	return nil
}
