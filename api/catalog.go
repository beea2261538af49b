package api

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/resourceid"
)

// CreateDatabase makes a database.
func (s *Service) CreateDatabase(ctx context.Context, name string) (*docstore.Database, error) {
	return s.ProvisionDatabase(ctx, name, nil)
}

// ProvisionDatabase makes a database with a normalized throughput, or with none if that is nil.
func (s *Service) ProvisionDatabase(ctx context.Context, name string, throughput *Throughput) (*docstore.Database, error) {
	if _, err := s.viewToChange(ctx, name); err != nil {
		return nil, err
	}
	if resourceid.IsDatabase(name) {
		return nil, fault.New(fault.Invalid, "the database name %q has the form of a _rid, and paths would take it for one; choose another", name)
	}
	command, err := docstore.CreateDatabaseCommand(name, throughput.encode())
	if err != nil {
		return nil, err
	}
	outcome, err := s.change(ctx, command)
	if err != nil {
		return nil, err
	}
	return outcome.Database, nil
}

// DropDatabase drops a database with its containers.
func (s *Service) DropDatabase(ctx context.Context, name string, guard docstore.Guard) error {
	db, err := s.databaseToChange(ctx, name)
	if err == nil {
		_, err = s.change(ctx, docstore.DropDatabaseCommand(db, guard))
	}
	return err
}

// CreateContainer makes a container from its JSON definition.
func (s *Service) CreateContainer(ctx context.Context, database string, body []byte) (*docstore.Container, error) {
	return s.ProvisionContainer(ctx, database, body, nil)
}

// ProvisionContainer is CreateContainer with a throughput, as in ProvisionDatabase.
func (s *Service) ProvisionContainer(ctx context.Context, database string, body []byte, throughput *Throughput) (*docstore.Container, error) {
	db, err := s.databaseToChange(ctx, database)
	if err != nil {
		return nil, err
	}
	definition, err := docstore.ParseDefinition(body)
	if err != nil {
		return nil, err
	}
	if err := s.checkNotDefined(db.Name, definition.Name); err != nil {
		return nil, err
	}
	directive, err := directiveBetween(docstore.Definition{}, definition)
	if err != nil {
		return nil, err
	}
	return s.changeContainer(ctx, docstore.CreateContainerCommand(db.Name, definition, directive, throughput.encode()))
}

// ReplaceContainer gives a container a new JSON definition.
func (s *Service) ReplaceContainer(ctx context.Context, name Name, body []byte, guard docstore.Guard) (*docstore.Container, error) {
	return s.reviseContainer(ctx, name, guard, func(docstore.Definition) ([]byte, error) { return body, nil })
}

// ReplaceCosmosSettings is ReplaceContainer for a Cosmos DB SDK. Some of those drop the members that they do not know,
// which must not return to their defaults: that would sync what was kept out of the lake, or shorten the history.
func (s *Service) ReplaceCosmosSettings(ctx context.Context, name Name, body []byte, guard docstore.Guard) (*docstore.Container, error) {
	return s.reviseContainer(ctx, name, guard, func(current docstore.Definition) ([]byte, error) {
		var before, after map[string]json.RawMessage
		if json.Unmarshal(body, &after) != nil || after == nil {
			return body, nil //nolint:nilerr // Revise says what is wrong with it
		}
		if err := json.Unmarshal(current.JSON, &before); err != nil {
			return nil, err
		}
		for _, member := range []string{"lake", "changeFeedPolicy"} {
			if after[member] == nil {
				after[member] = before[member]
			}
		}
		return json.Marshal(after)
	})
}

// reviseContainer replaces a definition by one made from it. The directive in the feed is right only for the
// definition that was read, so a concurrent change makes it start again.
func (s *Service) reviseContainer(ctx context.Context, name Name, guard docstore.Guard,
	revise func(docstore.Definition) ([]byte, error),
) (*docstore.Container, error) {
	for {
		c, err := s.containerToChange(ctx, name)
		if err != nil {
			return nil, err
		}
		body, err := revise(c.Definition)
		if err != nil {
			return nil, err
		}
		definition, err := c.Definition.Revise(body)
		if err != nil {
			return nil, err
		}
		directive, err := directiveBetween(c.Definition, definition)
		if err != nil {
			return nil, err
		}
		exact, unconditional := guard, guard.IfMatch == "" || guard.IfMatch == "*"
		if unconditional {
			exact.IfMatch = c.ETag()
		}
		command, err := docstore.ReplaceContainerCommand(c, definition, directive, exact)
		if err != nil {
			return nil, err
		}
		revised, err := s.changeContainer(ctx, command)
		if !unconditional || !errors.Is(err, fault.PreconditionFailed) {
			return revised, err
		}
		// A missing confirmation fails a precondition too, and would fail it for ever.
		if now, missing := s.store.View().ContainerByID(c.ID); missing == nil && now.ETag() == c.ETag() {
			return nil, err
		}
	}
}

// DropContainer drops a container. UndropContainer brings it back within its time travel period.
func (s *Service) DropContainer(ctx context.Context, name Name, guard docstore.Guard) error {
	c, err := s.containerToChange(ctx, name)
	if err == nil {
		_, err = s.change(ctx, docstore.DropContainerCommand(c, guard))
	}
	return err
}

// UndropContainer brings back the container that was last dropped under a name.
func (s *Service) UndropContainer(ctx context.Context, name Name) (*docstore.Container, error) {
	view, err := s.viewToChange(ctx, name.Database)
	if err != nil {
		return nil, err
	}
	if err := s.checkNotDefined(name.Database, name.Container); err != nil {
		return nil, err
	}
	for _, dropped := range slices.Backward(view.Dropped()) {
		if dropped.Database == name.Database && dropped.Name == name.Container {
			return s.changeContainer(ctx, docstore.UndropContainerCommand(dropped))
		}
	}
	return nil, fault.New(fault.NotFound, "no dropped container %s.%s is still kept: `freshet status` lists those that are",
		name.Database, name.Container)
}

// change commits a command that takes next to no space.
func (s *Service) change(ctx context.Context, command []byte) (*docstore.Outcome, error) {
	if err := s.gate.admitChange(); err != nil {
		return nil, err
	}
	return s.propose(ctx, command)
}

func (s *Service) changeContainer(ctx context.Context, command []byte) (*docstore.Container, error) {
	outcome, err := s.change(ctx, command)
	if err != nil {
		return nil, err
	}
	return outcome.Container, nil
}

// directiveBetween validates the lake settings of next, and returns the feed record that brings the columns' rules
// from those of current to those of next, or nil if they are the same.
func directiveBetween(current, next docstore.Definition) ([]byte, error) {
	before, err := rulesOf(current)
	if err != nil {
		return nil, err
	}
	after, err := rulesOf(next)
	if err != nil || after.Equal(before) {
		return nil, err
	}
	return after.Directive(), nil
}

func rulesOf(definition docstore.Definition) (schema.Rules, error) {
	settings, err := analytical.ParseSettings(definition.Lake)
	if err != nil {
		return schema.Rules{}, err
	}
	rules := schema.Rules{Pins: settings.Pins, Exclude: settings.Exclude}
	return rules, rules.Validate()
}
