package query

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/internal/fault"
)

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// maxWidenings is how many an error names.
const maxWidenings = 3

// explain adds to the error of a statement the widenings to text that may have caused it.
func (in *inputs) explain(ctx context.Context, err error) error {
	if _, ok := errors.AsType[ValueError](err); !ok {
		return err
	}
	var notes []string
	for _, read := range in.read {
		columns, _ := in.point.Columns(ctx, read.container.ID, read.table.At) // the statement's own error matters more
		for _, column := range columns {
			if note, widened := column.ToText(); widened && read.table.Use.touches(column.Names) {
				notes = append(notes, wayOut(read.container, column, note))
			}
		}
	}
	slices.Sort(notes)
	notes = slices.Compact(notes)
	return fault.New(fault.Invalid, "%s", strings.Join(append([]string{err.Error()}, notes[:min(len(notes), maxWidenings)]...), "\n"))
}

func wayOut(c analytical.Container, column schema.Column, note schema.Note) string {
	pin := "TYPE"
	if kind := note.From.Kind; kind != schema.Null && kind != schema.Struct && kind != schema.List && !kind.IsText() {
		pin = shellWord(note.From.String())
	}
	container := shellWord(c.Database + "." + c.Name)
	return fmt.Sprintf("The column %s of %s holds text: %s. Run `freshet schema pin %s %s %s`, or fix the document and run `freshet schema infer %s`.",
		column.Name(), c, note, container, shellWord(column.Path), pin, container)
}

// shellWord keeps a user's name text in a command that the user may paste.
func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
