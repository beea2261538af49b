// Command bench measures Freshet side by side with its peers, which it starts itself. docs/performance.md has the method.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
)

type options struct {
	quick, json, markdown, verbose bool
	only, dir, plots               string
	documents                      int
	duration                       time.Duration
}

func parseOptions() (options, error) {
	var o options
	flag.BoolVar(&o.quick, "quick", false, "use 100,000 documents and short turns")
	flag.BoolVar(&o.json, "json", false, "print a JSON object for each row")
	flag.BoolVar(&o.markdown, "markdown", false, "print a Markdown table, with the hardware and the peers' versions")
	flag.BoolVar(&o.verbose, "verbose", false, "log every turn")
	flag.StringVar(&o.only, "only", "", "measure the rows with these `NAMES`, separated by commas:\n"+strings.Join(rowNames(), "\n"))
	flag.StringVar(&o.dir, "dir", os.TempDir(), "keep the data under this `folder` meanwhile")
	flag.StringVar(&o.plots, "plots", ".", "the `folder` for the plots of mixed-curve, mixed-latency and soak")
	flag.IntVar(&o.documents, "documents", 0, "the size of the main container, which all other sizes follow (default 1000000)")
	flag.DurationVar(&o.duration, "duration", 0, "how long soak and mixed-latency last (default 20m and 10m)")
	flag.Parse()
	switch {
	case flag.NArg() > 0:
		return o, fmt.Errorf("%q is not a flag: choose rows with --only", flag.Arg(0))
	case o.json && o.markdown:
		return o, errors.New("choose one of --json and --markdown")
	case o.duration != 0 && o.duration < 10*time.Second:
		return o, errors.New("--duration must be at least 10s")
	case o.documents == 0 && o.quick:
		o.documents = 100_000
	case o.documents == 0:
		o.documents = 1_000_000
	case o.documents < 1000:
		return o, errors.New("--documents must be at least 1000")
	}
	return o, os.MkdirAll(o.plots, 0o755)
}

func main() {
	// The documents are most of the heap, and cost the collector nothing. By default, garbage would take
	// as much again in pages never touched before, and a client that allocates would pay for each.
	debug.SetGCPercent(10)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	o, err := parseOptions()
	if err != nil {
		return err
	}
	chosen, err := choose(o.only)
	if err != nil {
		return err
	}
	machine, err := system.DescribeMachine(o.dir)
	if err != nil {
		return err
	}
	level := slog.LevelInfo
	if o.verbose {
		level = slog.LevelDebug
	}
	s := &suite{options: o, logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))}
	defer s.close()
	if err := s.open(ctx, chosen); err != nil {
		return err
	}
	s.printHeading(machine)
	var failures []error
	for _, b := range chosen {
		start := time.Now()
		rows, err := s.run(ctx, b)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			s.logger.Error("failed", "rows", b.rows, "error", err)
			failures = append(failures, fmt.Errorf("%s: %w", strings.Join(b.rows, ", "), err))
			continue
		}
		s.logger.Debug("done", "rows", b.rows, "took", time.Since(start).Round(time.Second))
		for _, row := range rows {
			failures = append(failures, s.print(row))
		}
	}
	return errors.Join(failures...)
}

func (s *suite) printHeading(machine string) {
	heading := fmt.Sprintf("%s. %s documents. %s.", strings.Join(s.versions, ", "), count(s.documents), machine)
	switch {
	case s.json:
		s.logger.Info(heading)
	case s.markdown:
		fmt.Printf("%s\n\n%s\n", heading, measure.MarkdownHeader)
	default:
		fmt.Println(heading)
	}
}

func (s *suite) print(row measure.Row) (err error) {
	switch {
	case !s.wants(row.Name):
	case s.json:
		err = json.NewEncoder(os.Stdout).Encode(row)
	case s.markdown:
		_, err = fmt.Println(row.Markdown())
	default:
		_, err = fmt.Println(row)
	}
	return err
}
