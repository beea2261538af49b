package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/orders"
	"github.com/freshetdb/freshet/internal/shellword"
)

const (
	demoOrders = 50_000

	revenueByCountry = `SELECT customer.address.country, count(*) AS orders, round(sum(total), 2) AS revenue
  FROM shop.orders GROUP BY 1 ORDER BY revenue DESC`
	bestCategories = `SELECT item.category, sum(item.quantity) AS sold
  FROM shop.orders, unnest(items) AS t(item) GROUP BY 1 ORDER BY sold DESC LIMIT 3`
	changedOrder = `{"id":"order-7","status":"paid","customer":{"address":{"country":"Iceland"}},"total":99000000.5}`
)

func newDemoCommand() *cobra.Command {
	var stay bool
	command := &cobra.Command{
		Use:     "demo",
		Short:   "See Freshet at work, in a temporary folder",
		Example: "  freshet demo --stay",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			dir, err := os.MkdirTemp("", "freshet-demo")
			if err != nil {
				return err
			}
			defer os.RemoveAll(dir)
			running, err := node.Start(command.Context(), node.Config{Data: filepath.Join(dir, "data")})
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, running.Close()) }()
			d := &demo{out: command.OutOrStdout(), node: running, url: running.URL}
			d.client = restclient.New(d.url, string(running.Key))
			if err := d.run(command.Context()); err != nil {
				return err
			}
			if stay {
				d.invite()
				<-command.Context().Done()
			} else {
				d.say("To keep the node running and try it yourself: freshet demo --stay")
			}
			d.say("Removing %s.", dir)
			return nil
		},
	}
	command.Flags().BoolVar(&stay, "stay", false, "keep the node running until Ctrl-C")
	return command
}

type demo struct {
	out    io.Writer
	node   *node.Node
	url    string
	client *restclient.Client
	orders *docstore.Container
}

func (d *demo) say(format string, args ...any) { fmt.Fprintf(d.out, format+"\n", args...) }

func (d *demo) run(ctx context.Context) error {
	ctx, err := d.node.Service.Authenticate(ctx, "Bearer "+string(d.node.Key))
	if err != nil {
		return err
	}
	d.say("Started a node at %s.", d.url)
	for _, step := range []func(context.Context) error{d.load, d.query, d.change, d.showFeed, d.showLake} {
		if err := step(ctx); err != nil {
			return err
		}
		d.say("")
	}
	return nil
}

func (d *demo) load(ctx context.Context) (err error) {
	started, service := time.Now(), d.node.Service
	if _, err := service.CreateDatabase(ctx, "shop"); err != nil {
		return err
	}
	if d.orders, err = service.CreateContainer(ctx, "shop", []byte(`{"id":"orders"}`)); err != nil {
		return err
	}
	const perWrite = 2000
	for first := 0; first < demoOrders; first += perWrite {
		write := docstore.Write{Mode: docstore.UntilFailure, OmitBodies: true}
		for n := first; n < first+perWrite; n++ {
			write.Operations = append(write.Operations, docstore.Operation{Kind: docstore.Create, Body: orders.Append(nil, n, 0)})
		}
		results, err := service.Write(ctx, d.orders, write)
		if err != nil {
			return err
		}
		if err := (&docstore.Outcome{Results: results}).FirstError(); err != nil {
			return err
		}
	}
	d.say("Wrote %s orders to shop.orders in %v, durably and with no schema. One of them:\n  %.250s...",
		humanize.Comma(demoOrders), time.Since(started).Round(time.Millisecond), orders.Append(nil, 7, 0))
	return nil
}

func (d *demo) query(ctx context.Context) error {
	d.say("SQL sees them at once, nested objects and arrays included.")
	return errors.Join(d.sql(ctx, revenueByCountry), d.sql(ctx, bestCategories))
}

func (d *demo) sql(ctx context.Context, statement string) error {
	d.say("\n> %s", statement)
	started := time.Now()
	if err := (&sqlRunner{client: d.client, out: d.out, notes: d.out}).run(ctx, statement); err != nil {
		return err
	}
	d.say("%v", time.Since(started).Round(100*time.Microsecond))
	return nil
}

func (d *demo) change(ctx context.Context) error {
	path := restclient.ContainerPath("shop", "orders") + "/docs/order-7"
	d.say("Now one order changes:\n  PUT %s %s", path, changedOrder)
	if err := d.client.Call(ctx, http.MethodPut, path, json.RawMessage(changedOrder), nil); err != nil {
		return err
	}
	d.say("The very next query has it, without waiting for a sync.")
	return d.sql(ctx, revenueByCountry+" LIMIT 3")
}

func (d *demo) showFeed(context.Context) error {
	change, err := d.orders.Feed.Get(d.orders.Feed.Last())
	if err != nil {
		return err
	}
	d.say("The change feed recorded it:\n  seq %d: %s of %s, superseding seq %d: %s", change.Seq, change.Op, change.ID, change.Prev, change.Doc)
	return nil
}

func (d *demo) showLake(ctx context.Context) error {
	flushed, err := d.node.Service.Flush(ctx, api.Name{Database: "shop", Container: "orders"})
	if err != nil {
		return err
	}
	table := flushed.Containers[0]
	d.say("The feed flows by itself into a Delta table, for Spark, Polars, Trino or DuckDB:\n  %s (version %d, %s)",
		table.Location, table.LakeVersion, humanize.Bytes(uint64(table.LakeBytes)))
	return nil
}

func (d *demo) invite() {
	// Under `go run` the command is on nobody's PATH.
	self, err := os.Executable()
	if err != nil {
		self = os.Args[0]
	}
	d.say("The node is still running. Open its console:\n  %s\n", consoleInvitation(d.node))
	d.say("Or, in another terminal, paste:\n")
	for _, line := range []string{
		"export FRESHET_URL=" + d.url,
		"export FRESHET_KEY=" + string(d.node.Key),
		"export PATH=" + shellword.Quote(filepath.Dir(self)) + `:"$PATH"`,
		"freshet sql 'SELECT status, count(*) FROM shop.orders GROUP BY 1'",
		"freshet schema shop.orders",
		`curl -H "Authorization: Bearer $FRESHET_KEY" $FRESHET_URL/dbs/shop/colls/orders/docs/order-7`,
	} {
		d.say("%s", line)
	}
	d.say("\nCtrl-C here stops the node.")
}
