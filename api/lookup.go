package api

import (
	"context"
	"slices"

	"github.com/freshetdb/freshet/docstore"
)

// Name names a container. Either part may be a _rid in place of an id.
type Name struct{ Database, Container string }

// Databases lists the databases that the caller may read, by name.
func (s *Service) Databases(ctx context.Context) ([]*docstore.Database, error) {
	view, err := s.View(ctx)
	if err != nil {
		return nil, err
	}
	key, err := s.caller(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(view.Databases()), func(db *docstore.Database) bool { return !key.Sees(db.Name) }), nil
}

// Database finds a database that the caller may read, by its id or _rid.
func (s *Service) Database(ctx context.Context, name string) (*docstore.Database, error) {
	view, err := s.viewToRead(ctx, name)
	if err != nil {
		return nil, err
	}
	db, err := findDatabase(view, name)
	return db, s.withoutSuggestions(ctx, name, err)
}

// Container finds a container that the caller may read.
func (s *Service) Container(ctx context.Context, name Name) (*docstore.Container, error) {
	view, err := s.viewToRead(ctx, name.Database)
	if err != nil {
		return nil, err
	}
	c, err := findContainer(view, name)
	return c, s.withoutSuggestions(ctx, name.Database, err)
}

// CurrentContainer is Container, whatever consistency ctx asks for.
func (s *Service) CurrentContainer(ctx context.Context, name Name) (*docstore.Container, error) {
	return s.Container(linearizable(ctx), name)
}

// KnownContainer returns the container that this node has under a name by now, if the caller may read it, or else nil.
func (s *Service) KnownContainer(ctx context.Context, name Name) *docstore.Container {
	if c, err := findContainer(s.store.View(), name); err == nil && s.allowRead(ctx, c.Database) == nil {
		return c
	}
	return nil
}

// KnownDatabase is KnownContainer for a database.
func (s *Service) KnownDatabase(ctx context.Context, name string) *docstore.Database {
	if db, err := findDatabase(s.store.View(), name); err == nil && s.allowRead(ctx, db.Name) == nil {
		return db
	}
	return nil
}

// Usage counts what a container holds. It checks no rights: finding the container has done so.
func (s *Service) Usage(c *docstore.Container) docstore.Progress {
	return s.store.View().Progress(c.ID)
}

func (s *Service) viewToRead(ctx context.Context, database string) (*docstore.View, error) {
	view, err := s.View(ctx)
	if err != nil {
		return nil, err
	}
	return view, s.allowRead(ctx, database)
}

func (s *Service) viewToChange(ctx context.Context, database string) (*docstore.View, error) {
	view, err := s.View(linearizable(ctx))
	if err != nil {
		return nil, err
	}
	return view, s.allowWrite(ctx, database)
}

func (s *Service) databaseToChange(ctx context.Context, name string) (*docstore.Database, error) {
	if err := s.allowWrite(ctx, name); err != nil {
		return nil, err
	}
	return s.Database(linearizable(ctx), name)
}

func (s *Service) containerToChange(ctx context.Context, name Name) (*docstore.Container, error) {
	if err := s.allowWrite(ctx, name.Database); err != nil {
		return nil, err
	}
	return s.CurrentContainer(ctx, name)
}

// Containers lists the containers of a database by name.
func (s *Service) Containers(ctx context.Context, database string) (*docstore.Database, []*docstore.Container, error) {
	db, err := s.Database(ctx, database)
	if err != nil {
		return nil, nil, err
	}
	return db, s.store.View().ContainersIn(db.Name), nil
}

func findDatabase(view *docstore.View, name string) (*docstore.Database, error) {
	db, err := view.Database(name)
	if err == nil {
		return db, nil
	}
	for _, db := range view.Databases() {
		if db.RID() == name {
			return db, nil
		}
	}
	return nil, err
}

func findContainer(view *docstore.View, name Name) (*docstore.Container, error) {
	c, err := view.Container(name.Database, name.Container)
	if err == nil {
		return c, nil
	}
	if db, missing := findDatabase(view, name.Database); missing == nil {
		for _, c := range view.ContainersIn(db.Name) {
			if c.RID() == name.Container {
				return c, nil
			}
		}
		return view.Container(db.Name, name.Container)
	}
	return nil, err
}
