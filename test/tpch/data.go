package tpch

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"

	_ "github.com/duckdb/duckdb-go/v2" // the generator and the reference
	"golang.org/x/sync/errgroup"

	"github.com/freshetdb/freshet/api/importer/bulk"
	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// Database holds the containers. The queries name none, so it must be their default.
const Database = "tpch"

const importBytes = 8 << 20

// table says how a table's rows become documents, and how one is updated.
type table struct{ name, id, update string }

func tables() []table {
	return []table{
		{"region", "r_regionkey", ""},
		{"nation", "n_nationkey", ""},
		{"supplier", "s_suppkey", "s_acctbal = s_acctbal + 100.01"},
		{"customer", "c_custkey", "c_acctbal = c_acctbal + 100.01"},
		{"part", "p_partkey", "p_size = p_size % 50 + 1"},
		{"partsupp", "ps_partkey || '-' || ps_suppkey", "ps_availqty = ps_availqty + 7"},
		{"orders", "o_orderkey", "o_orderdate = o_orderdate - 3, o_totalprice = o_totalprice + 0.01"},
		{"lineitem", "l_orderkey || '-' || l_linenumber", "l_quantity = l_quantity + 1, l_extendedprice = l_extendedprice + 10.01"},
	}
}

// Reference is the rows in a plain DuckDB.
type Reference struct{ DB *sql.DB }

// Generate makes the rows at a scale factor, in a file under dir.
func Generate(ctx context.Context, dir string, scale float64) (*Reference, error) {
	db, err := sql.Open("duckdb", filepath.Join(dir, "tpch.duckdb")+"?autoinstall_known_extensions=false&autoload_known_extensions=false")
	if err != nil {
		return nil, err
	}
	if _, err := db.ExecContext(ctx, fmt.Sprintf("CALL dbgen(sf = %g)", scale)); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Reference{db}, nil
}

// Close frees the engine.
func (r *Reference) Close() error { return r.DB.Close() }

// Load creates a container for each table, with its money pinned as decimals, and stores the rows.
func (r *Reference) Load(ctx context.Context, client *restclient.Client) error {
	for _, t := range tables() {
		var settings []byte
		err := r.DB.QueryRowContext(ctx, `SELECT json_object('pins', json_group_object('/' || column_name, lower(data_type)))::VARCHAR
			FROM information_schema.columns WHERE table_name = ? AND data_type LIKE 'DECIMAL%'`, t.name).Scan(&settings)
		if err == nil {
			err = client.Container(Database, t.name).Create(ctx, map[string]json.RawMessage{"lake": settings})
		}
		if err == nil {
			err = r.store(ctx, client, t, "true")
		}
		if err != nil {
			return fmt.Errorf("load %s: %w", t.name, err)
		}
	}
	return nil
}

// Change updates a scattered 0.4% of the larger tables' rows and deletes 0.1%, here and on the node.
// Rounds, counted from 0, touch different rows.
func (r *Reference) Change(ctx context.Context, client *restclient.Client, round int) error {
	for _, t := range tables() {
		if t.update == "" {
			continue
		}
		lot := fmt.Sprintf("hash(%s) %% 1000 - %d::HUGEINT", t.id, 5*round)
		updated, deleted := lot+" BETWEEN 0 AND 3", lot+" = 4"
		_, err := r.DB.ExecContext(ctx, "UPDATE "+t.name+" SET "+t.update+" WHERE "+updated)
		if err == nil {
			err = errors.Join(r.store(ctx, client, t, updated), r.delete(ctx, client, t, deleted))
		}
		if err != nil {
			return fmt.Errorf("change %s: %w", t.name, err)
		}
	}
	return nil
}

// ExportParquet writes each table to dir/NAME.parquet, and returns the statements that make views of those files.
func (r *Reference) ExportParquet(ctx context.Context, dir string) (views []string, err error) {
	for _, t := range tables() {
		file := sqltext.String(filepath.Join(dir, t.name+".parquet"))
		if _, err := r.DB.ExecContext(ctx, "COPY "+t.name+" TO "+file); err != nil {
			return nil, err
		}
		views = append(views, "CREATE VIEW "+t.name+" AS FROM read_parquet("+file+")")
	}
	return views, nil
}

func (r *Reference) store(ctx context.Context, client *restclient.Client, t table, where string) error {
	var lines []byte
	send := func() error {
		result, err := client.Container(Database, t.name).Import(ctx, lines, bulk.Mode{Upsert: true})
		if lines = lines[:0]; err == nil && (result.Stopped != nil || len(result.Failures) > 0) {
			return fmt.Errorf("the import stopped: %v %v", result.Stopped, result.Failures)
		}
		return err
	}
	documents := fmt.Sprintf("SELECT to_json(d)::VARCHAR FROM (SELECT (%s)::VARCHAR AS id, * FROM %s WHERE %s) d", t.id, t.name, where)
	err := r.eachText(ctx, documents, func(document string) error {
		if lines = append(append(lines, document...), '\n'); len(lines) < importBytes {
			return nil
		}
		return send()
	})
	if err != nil || len(lines) == 0 {
		return err
	}
	return send()
}

func (r *Reference) delete(ctx context.Context, client *restclient.Client, t table, where string) error {
	var deletes errgroup.Group
	deletes.SetLimit(8)
	err := r.eachText(ctx, fmt.Sprintf("DELETE FROM %s WHERE %s RETURNING (%s)::VARCHAR", t.name, where, t.id), func(id string) error {
		deletes.Go(func() error {
			return client.Call(ctx, http.MethodDelete, restclient.ContainerPath(Database, t.name)+"/docs/"+id, nil, nil)
		})
		return nil
	})
	return errors.Join(err, deletes.Wait())
}

func (r *Reference) eachText(ctx context.Context, query string, visit func(string) error) error {
	rows, err := r.DB.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var text string
		if err := rows.Scan(&text); err != nil {
			return err
		}
		if err := visit(text); err != nil {
			return err
		}
	}
	return rows.Err()
}
