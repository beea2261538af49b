package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// parsedCommands has bash split an example, and returns the arguments of each freshet in it. No other program can run.
func parsedCommands(t *testing.T, example string) (commands [][]string) {
	t.Helper()
	const prelude = `exec 3>&1; PATH=/nonexistent; command_not_found_handle() { :; }; freshet() { printf '%s\0' "$@" $'\n' >&3; }` + "\n"
	shell := exec.CommandContext(t.Context(), "bash", "-c", prelude+example+"\nwait")
	shell.Dir = t.TempDir()
	var complaints strings.Builder
	shell.Stderr = &complaints
	output, err := shell.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("bash does not take %q: %v %s", example, err, &complaints)
	}
	for line := range strings.SplitSeq(strings.TrimSuffix(string(output), "\x00\n\x00"), "\x00\n\x00") {
		commands = append(commands, strings.Split(line, "\x00"))
	}
	return commands
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	visitCommands(newRootCommand(), func(described *cobra.Command) {
		if described.Hidden {
			return
		}
		t.Run(described.CommandPath(), func(t *testing.T) {
			if !strings.Contains(described.UsageString(), "Examples:") {
				t.Fatal("--help has no example")
			}
			for _, args := range parsedCommands(t, described.Example) {
				root, ran := newRootCommand(), ""
				visitCommands(root, func(command *cobra.Command) {
					if command.Runnable() {
						command.RunE = func(*cobra.Command, []string) error {
							ran = command.CommandPath()
							return nil
						}
					}
				})
				root.SetArgs(args)
				if err := execute(t.Context(), root); err != nil || !strings.HasPrefix(ran, described.CommandPath()) {
					t.Errorf("the example %q ran %q: %v", args, ran, err)
				}
			}
		})
	})
}

func TestEveryCommandIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range newRootCommand().Commands() {
		if !command.Hidden && !strings.Contains(string(manual), "`"+command.Name()) {
			t.Errorf("docs/cli.md does not name %s", command.Name())
		}
	}
}
