package api

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/docpath"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
)

// Schema describes a container's columns, with the reason for each widening, suffix and collapse.
func (s *Service) Schema(ctx context.Context, name Name) (wire.Schema, error) {
	c, err := s.Container(ctx, name)
	if err != nil {
		return wire.Schema{}, err
	}
	columns, err := s.tables.Columns(ctx, c.ID)
	if err != nil {
		return wire.Schema{}, err
	}
	described := describeColumns(columns)
	if slices.ContainsFunc(columns, func(column schema.Column) bool { return column.Pinned }) {
		misfits, err := s.countMisfits(ctx, c)
		if err != nil {
			return wire.Schema{}, err
		}
		for i := range described {
			described[i].Misfits = misfits[described[i].Path]
		}
	}
	return wire.Schema{Columns: described}, nil
}

func describeColumns(columns []schema.Column) []wire.SchemaColumn {
	described := make([]wire.SchemaColumn, len(columns))
	for i, column := range columns {
		described[i] = wire.SchemaColumn{
			Path: column.Path, Names: column.Names, Type: column.Type.String(), Pinned: column.Pinned, Excluded: column.Excluded,
		}
		for _, note := range column.Notes {
			described[i].Notes = append(described[i].Notes, wire.SchemaNote{Kind: string(note.Kind), Text: note.String(), Seq: note.Seq, Document: note.ID})
		}
	}
	return described
}

func (s *Service) countMisfits(ctx context.Context, c *docstore.Container) (map[string]int64, error) {
	params, err := json.Marshal([]string{c.Database, c.Name})
	if err != nil {
		return nil, err
	}
	result, err := s.runner.Query(ctx, query.Request{
		SQL: `SELECT path, count(*) FROM sys.misfits WHERE "database" = ? AND container = ? GROUP BY path`, Params: params,
		Via: "schema", Unmetered: true,
	})
	if err != nil {
		return nil, err
	}
	defer result.Close()
	counts := map[string]int64{}
	return counts, result.EachBatch(func(batch arrow.RecordBatch) error {
		for row, count := range batch.Column(1).(*array.Int64).Values() {
			// The batch owns its strings, so take a copy.
			counts[strings.Clone(batch.Column(0).ValueStr(row))] = count
		}
		return nil
	})
}

// ChangeSchema pins, unpins, excludes or includes a path, or infers the types again. It takes effect for SQL at once.
func (s *Service) ChangeSchema(ctx context.Context, name Name, change wire.SchemaChange) error {
	if change.Action == wire.ActionInfer {
		c, err := s.containerToChange(ctx, name)
		if err == nil {
			_, err = s.change(ctx, docstore.DirectiveCommand(c, schema.ReinferDirective()))
		}
		return err
	}
	_, err := s.reviseContainer(ctx, name, docstore.Guard{}, func(current docstore.Definition) ([]byte, error) {
		settings, err := analytical.ParseSettings(current.Lake)
		if err != nil {
			return nil, err
		}
		if err := changeRules(&settings, change); err != nil {
			return nil, err
		}
		var members map[string]json.RawMessage
		if err := json.Unmarshal(current.JSON, &members); err != nil {
			return nil, err
		}
		if members["lake"], err = json.Marshal(settings); err != nil {
			return nil, err
		}
		return json.Marshal(members)
	})
	return err
}

func changeRules(settings *analytical.Settings, change wire.SchemaChange) error {
	if !slices.Contains([]wire.SchemaAction{wire.ActionPin, wire.ActionUnpin, wire.ActionExclude, wire.ActionInclude}, change.Action) {
		return fault.New(fault.Invalid, `"action" is %q, but must be pin, unpin, exclude, include or infer`, change.Action)
	}
	parsed, err := docpath.Parse(change.Path)
	if err != nil {
		return err
	}
	path := parsed.String()
	samePath := func(spelling string) bool {
		other, err := docpath.Parse(spelling)
		return err == nil && slices.Equal(other, parsed)
	}
	pins, exclusions := len(settings.Pins), len(settings.Exclude)
	// A path has one rule at most, so each action starts by taking away the one that it has.
	maps.DeleteFunc(settings.Pins, func(spelling, _ string) bool { return samePath(spelling) })
	settings.Exclude = slices.DeleteFunc(settings.Exclude, samePath)
	switch {
	case change.Action == wire.ActionPin:
		if settings.Pins == nil {
			settings.Pins = map[string]string{}
		}
		settings.Pins[path] = change.Type
	case change.Action == wire.ActionExclude:
		settings.Exclude = append(settings.Exclude, path)
	case change.Action == wire.ActionUnpin && len(settings.Pins) == pins:
		return fault.New(fault.Invalid, "%s is not pinned: the container's schema shows the paths that are", path)
	case change.Action == wire.ActionInclude && len(settings.Exclude) == exclusions:
		return fault.New(fault.Invalid, "%s is not excluded: the container's schema shows the paths that are", path)
	}
	return nil
}
