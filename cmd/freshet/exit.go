package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/freshetdb/freshet/internal/fault"
)

// The exit codes, which docs/cli.md lists. Scripts rely on the numbers.
const (
	exitFailed         = 1
	exitMisuse         = 2
	exitNeedsAttention = 3
	exitUnavailable    = 4
	exitKeyRefused     = 5
	exitNotFound       = 6
	exitGone           = 7
	exitOutcomeUnknown = 8
)

const exitCodesHelp = `Exit codes: 0 success, 1 failure, 2 wrong command line, 3 finished but found something that needs a person,
4 the node cannot serve now, 5 key refused, 6 not found, 7 feed position no longer kept, 8 a write's outcome is unknown.`

type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

// misuse marks a mistake in the command line.
func misuse(err error) error { return exitError{err, exitMisuse} }

// needsAttention marks what a command has found, as opposed to a failure to look.
func needsAttention(err error) error { return exitError{err, exitNeedsAttention} }

func exitCode(err error) int {
	if marked, ok := errors.AsType[exitError](err); ok {
		return marked.code
	}
	switch fault.From(err).Kind {
	case fault.Unavailable, fault.Overloaded:
		return exitUnavailable
	case fault.Unauthorized, fault.Forbidden:
		return exitKeyRefused
	case fault.NotFound:
		return exitNotFound
	case fault.Gone:
		return exitGone
	case fault.OutcomeUnknown:
		return exitOutcomeUnknown
	default:
		return exitFailed
	}
}

// visitCommands calls visit with a command and all below it.
func visitCommands(command *cobra.Command, visit func(*cobra.Command)) {
	visit(command)
	for _, below := range command.Commands() {
		visitCommands(below, visit)
	}
}
