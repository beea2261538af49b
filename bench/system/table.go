package system

import (
	"context"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5/pgxpool"
)

// Table is a PostgreSQL table of jsonb documents. It is an Editor.
type Table struct {
	postgres                 *Postgres
	pool                     *pgxpool.Pool
	name, upsert, read, edit string
}

// Table names a table, which need not exist.
func (p *Postgres) Table(name string) *Table {
	return &Table{
		postgres: p, pool: p.pool, name: name,
		upsert: "INSERT INTO " + name + " VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET doc = excluded.doc",
		read:   "SELECT doc FROM " + name + " WHERE id = $1",
		edit:   "UPDATE " + name + " SET doc = jsonb_set(doc, '{payment,reference}', to_jsonb($2::text)) WHERE id = $1",
	}
}

// ThroughFew returns the table as seen through the pool of FewConnections.
func (t *Table) ThroughFew() *Table {
	through := *t
	through.pool = t.postgres.few
	return &through
}

// Create makes the table. Each page keeps room for one more document, so that updates need not touch the index.
func (t *Table) Create(ctx context.Context) error {
	return t.postgres.Exec(ctx, "CREATE TABLE "+t.name+" (id text PRIMARY KEY, doc jsonb NOT NULL) WITH (fillfactor = 85)")
}

// Copy loads lines of an id, a tab and a document.
func (t *Table) Copy(ctx context.Context, lines io.Reader) (rows int, err error) {
	err = t.pool.AcquireFunc(ctx, func(connection *pgxpool.Conn) error {
		tag, err := connection.Conn().PgConn().CopyFrom(ctx, lines, "COPY "+t.name+" FROM STDIN")
		rows = int(tag.RowsAffected())
		return err
	})
	return rows, err
}

// Tidy does what autovacuum would, and brings the table into shared buffers. The planner gets statistics on some expressions.
func (t *Table) Tidy(ctx context.Context, expressions ...string) error {
	for i, expression := range expressions {
		if err := t.postgres.Exec(ctx, fmt.Sprintf("CREATE STATISTICS IF NOT EXISTS %s_%d ON (%s) FROM %[1]s", t.name, i, expression)); err != nil {
			return err
		}
	}
	return t.postgres.Exec(ctx, "VACUUM (ANALYZE) "+t.name, "CREATE EXTENSION IF NOT EXISTS pg_prewarm",
		fmt.Sprintf("SELECT pg_prewarm('%s'), pg_prewarm('%[1]s_pkey')", t.name))
}

// Upsert implements Store.
func (t *Table) Upsert(ctx context.Context, id string, document []byte) error {
	_, err := t.pool.Exec(ctx, t.upsert, id, document)
	return err
}

// Read implements Store.
func (t *Table) Read(ctx context.Context, id string, buffer []byte) ([]byte, error) {
	err := t.pool.QueryRow(ctx, t.read, id).Scan(&buffer)
	return buffer, err
}

// SetReference implements Editor.
func (t *Table) SetReference(ctx context.Context, id, reference string) error {
	tag, err := t.pool.Exec(ctx, t.edit, id, reference)
	if err == nil && tag.RowsAffected() != 1 {
		err = fmt.Errorf("there is no document %s", id)
	}
	return err
}

// PackedBytes is the size of the table and its primary key without room for updates, as VACUUM FULL would leave them.
func (t *Table) PackedBytes(ctx context.Context) (bytes int64, err error) {
	if err := t.postgres.Exec(ctx, "CREATE UNLOGGED TABLE packed AS TABLE "+t.name, "ALTER TABLE packed ADD PRIMARY KEY (id)"); err != nil {
		return 0, err
	}
	if err := t.pool.QueryRow(ctx, "SELECT pg_total_relation_size('packed')").Scan(&bytes); err != nil {
		return 0, err
	}
	return bytes, t.postgres.Exec(ctx, "DROP TABLE packed")
}
