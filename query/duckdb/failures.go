package duckdb

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/nearby"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/filescan"
	"github.com/freshetdb/freshet/query/duckdb/guard"
)

var (
	missingName = regexp.MustCompile(`^Referenced (column|table) .* not found|does not have a column named`)
	candidates  = regexp.MustCompile(`(?m)^Candidate (?:bindings|tables): (.*)$`)
)

// missingColumn returns the parts of the column reference that err says does not exist, or nil.
func (s *statement) missingColumn(err error) []string {
	failed, ok := errors.AsType[*engineError](err)
	if !ok || failed.Type != "Binder" || !missingName.MatchString(failed.Message) {
		return nil
	}
	return s.checked.ColumnAt(failed.position() - s.prefix)
}

// ownFailure describes an error in SQL that the user did not write. Its details go to the log.
func (s *statement) ownFailure(err error) error {
	failed, ok := errors.AsType[*engineError](err)
	if !ok {
		return err
	}
	if failed.Type == "Out of Memory" {
		return fault.New(fault.Invalid, "the query needs more than the %s of memory and the spill space that all queries share; "+
			"select fewer columns or rows, or raise the node's SQL memory limit",
			humanize.IBytes(uint64(s.engine.options.MemoryLimit))) //nolint:gosec // DuckDB took it for a size
	}
	s.engine.options.Logger.Error("SQL engine failed", "error", err)
	s.blameCopies(failed)
	if failed.invalidates() {
		return fault.New(fault.Internal, "the SQL engine hit an internal error and is restarting; the node's log has the details, and the next query will work")
	}
	if failed.Type == "IO" || failed.Type == "Permission" { // DuckDB denies a path that it cannot resolve
		return fault.New(fault.Unavailable, "a table's files could not be read, perhaps because the lake is away; the node's log has the details")
	}
	return fault.New(fault.Internal, "a table's files could not be read; the node's log has the details")
}

// userFailure describes an error of the user's statement in that statement's terms.
func (s *statement) userFailure(err error) error {
	failed, ok := errors.AsType[*engineError](err)
	if !ok {
		return err
	}
	for _, relation := range s.relations {
		if relation.External != nil {
			if _, named := relation.External.Rename(failed.Message); named {
				return s.fileFailure(relation.External, err)
			}
		}
	}
	if filescan.IsOwn(failed.Message) {
		return fault.New(fault.Invalid, "%s", failed.Message)
	}
	if failed.invalidates() || slices.Contains([]string{"Out of Memory", "IO", "Permission", "Data Corruption"}, failed.Type) ||
		strings.Contains(failed.Message, ".parquet") && s.namesFile(failed.Message) {
		return s.ownFailure(err)
	}
	if strings.HasPrefix(failed.Message, "Max expression depth") {
		return guard.TooDeep()
	}
	place := s.checked.Locate(failed.position()-s.prefix) + s.checked.SynapseAdvice(failed.Message)
	if names := s.missingColumn(err); names != nil {
		return fault.New(fault.Invalid, "%s%s%s", s.unknownColumn(names, failed.Message), place, s.checked.QuoteAdvice(failed.position()-s.prefix))
	}
	return query.ValueError{Fault: fault.New(fault.Invalid, "%s%s%s", brief(s.checked.Restore(failed.Error())), place, advice(failed.Message))}
}

func (s *statement) namesFile(message string) bool {
	for _, relation := range s.relations {
		for _, file := range relation.Files {
			if strings.Contains(message, file.Path) {
				return true
			}
		}
	}
	return false
}

// unknownColumn replaces DuckDB's message, whose suggestions know only the columns that the statement names.
func (s *statement) unknownColumn(names []string, engineMessage string) string {
	owners, wanted := s.owners(names)
	var known []string
	advice := ""
	for _, table := range slices.Backward(owners) {
		known = append(known, s.relations[table].Names...)
		advice = "; DESCRIBE " + table.SQL() + " lists the columns"
	}
	if listed := candidates.FindStringSubmatch(engineMessage); listed != nil {
		for name := range strings.SplitSeq(listed[1], ", ") {
			known = append(known, strings.Trim(name, `"`))
		}
	}
	for _, name := range known {
		if strings.EqualFold(name, wanted) {
			return fmt.Sprintf("the column %q cannot be reached from here; check its table's name, and what each subquery selects", strings.Join(names, "."))
		}
	}
	if wanted == schema.DocColumn || wanted == schema.SeqColumn {
		return fmt.Sprintf("the column %q is in documents('db.container'), not in the container's table", wanted)
	}
	return fmt.Sprintf("there is no column %q%s", wanted, nearby.Hint(wanted, known, advice))
}
