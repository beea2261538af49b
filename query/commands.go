package query

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/freshetdb/freshet/internal/fault"
)

const (
	maxNameBytes = 255
	// undoTimeout bounds the removal of a file whose statement has failed, perhaps because its own time was up.
	undoTimeout = 30 * time.Second
)

// command is a Statement that changes the catalog, and gives no rows.
type command struct {
	Statement
	engine Definer
	wanted *Command
	ctx    context.Context //nolint:containedctx // the statement lives within it
	in     *inputs
	rows   int64
	moot   bool // IF NOT EXISTS, and it does
}

// newCommand refuses what it can before any table is read.
func (in *inputs) newCommand(ctx context.Context, statement Statement, engine Definer) (*command, error) {
	c := &command{Statement: statement, engine: engine, wanted: engine.Definition(), ctx: ctx, in: in}
	switch {
	case !in.caller.MayWrite:
		return nil, fault.New(fault.Forbidden, "%s needs a key that may write, and this one is read-only", c.wanted.Tag())
	case !in.sees(c.wanted.Database):
		return nil, fault.New(fault.Forbidden, "the key is limited to the database %q", in.database)
	case c.wanted.Files != nil && in.database != "":
		return nil, in.errNoSources()
	case in.config.Catalog == nil:
		return nil, fault.New(fault.Invalid, "this node keeps no views or external tables")
	case len(c.wanted.Name) > maxNameBytes:
		return nil, fault.New(fault.Invalid, "a name has at most %d bytes", maxNameBytes)
	case c.wanted.Drop:
		return c, nil
	}
	known, err := in.definitions(ctx)
	if err == nil {
		_, err = c.place(known)
	}
	if c.moot = c.wanted.Optional && errors.Is(err, fault.Conflict); c.moot {
		err = nil
	}
	for _, table := range statement.Tables() {
		table.Described = table.Described || !c.wanted.Writes || c.moot
	}
	return c, err
}

func (c *command) Command() (tag string, rows int64) { return c.wanted.Tag(), c.rows }

func (*command) Next() (arrow.RecordBatch, error) { return nil, io.EOF }

func (c *command) Execute(relations []*Relation) (_ []Column, _ *arrow.Schema, err error) {
	switch {
	case c.moot:
	case c.wanted.Drop:
		err = c.in.config.Catalog.Update(c.ctx, c.drop)
	case c.wanted.Writes:
		err = c.write(relations)
	default:
		if c.wanted.Columns, err = c.engine.Bind(relations); err == nil {
			err = c.in.config.Catalog.Update(c.ctx, c.create)
		}
	}
	if c.wanted.Optional && !c.wanted.Writes && errors.Is(err, fault.Conflict) {
		err = nil // a rival came first
	}
	return []Column{}, arrow.NewSchema(nil, nil), err
}

// place settles the spelling of the database, and returns the index of the definition to replace, or -1.
func (c *command) place(known *Definitions) (int, error) {
	wanted := c.wanted
	database := slices.IndexFunc(known.Databases, func(name string) bool { return strings.EqualFold(name, wanted.Database) })
	switch {
	case isSystemDatabase(wanted.Database):
		return -1, fault.New(fault.Invalid, "the database %s is for system views", wanted.Database)
	case database >= 0:
		wanted.Database = known.Databases[database]
	case strings.EqualFold(wanted.Database, DefaultDatabase):
		wanted.Database = DefaultDatabase
	default:
		return -1, fault.New(fault.Invalid, "there is no database %q: create it, or leave it out of the name to use %s", wanted.Database, DefaultDatabase)
	}
	if c.in.isContainer(wanted.Database, wanted.Name) {
		return -1, fault.New(fault.Conflict, "the container %s.%s exists; choose another name", wanted.Database, wanted.Name)
	}
	i := known.Index(wanted.Database, wanted.Name)
	if i >= 0 && (!wanted.Replace || known.All[i].Kind != wanted.Kind) {
		return -1, fault.New(fault.Conflict, "the %s %s.%s exists; drop it, or choose another name", known.All[i].Kind, wanted.Database, known.All[i].Name)
	}
	return i, nil
}

func (c *command) create(known *Definitions) error {
	i, err := c.place(known)
	if i >= 0 {
		known.All[i] = c.wanted.Definition
	} else if err == nil {
		known.All = append(known.All, c.wanted.Definition)
	}
	return err
}

func (c *command) drop(known *Definitions) error {
	wanted := c.wanted
	switch i := known.Index(wanted.Database, wanted.Name); {
	case i < 0 && wanted.Optional:
	case i < 0:
		return fault.New(fault.Invalid, "there is no %s %s.%s; SHOW TABLES lists them", wanted.Kind, wanted.Database, wanted.Name)
	case known.All[i].Kind != wanted.Kind:
		return fault.New(fault.Invalid, "%s.%s is no %s; use DROP %s", wanted.Database, wanted.Name, wanted.Kind, strings.ToUpper(string(known.All[i].Kind)))
	default:
		known.All = slices.Delete(known.All, i, i+1)
	}
	return nil
}

// write publishes the file before the definition, so that the table never lacks it.
func (c *command) write(relations []*Relation) error {
	output, err := c.in.config.Sources.Output(c.ctx, *c.wanted.Files)
	if err != nil {
		return err
	}
	export, err := c.engine.Export(relations, output.Name)
	if err != nil {
		return err
	}
	undo, err := output.Create(c.ctx, export.Path)
	if err != nil {
		return err
	}
	c.wanted.Columns, c.wanted.Files, c.rows = export.Columns, &export.Spec, export.Rows
	// Once the file is there, a cancellation would only leave it in doubt whether the table is.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), undoTimeout)
	defer cancel()
	if err = c.in.config.Catalog.Update(ctx, c.create); err == nil || errors.Is(err, fault.OutcomeUnknown) {
		return err
	}
	ctx, cancel = context.WithTimeout(context.WithoutCancel(c.ctx), undoTimeout)
	defer cancel()
	return errors.Join(err, undo(ctx))
}
