package metrics

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/activity"
)

// Recorder holds a node's counters and histograms.
type Recorder struct {
	// The operations on documents, over any protocol.
	Write, Import, Read, Find Operation

	registry *prometheus.Registry
	queries  *prometheus.HistogramVec
	scanned  prometheus.Counter
	hits     prometheus.Counter
}

// NewRecorder returns a Recorder at zero.
func NewRecorder() *Recorder {
	buckets := []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60}
	durations := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "freshet_request_duration_seconds", Help: "Time to serve an operation on documents, over any protocol.", Buckets: buckets,
	}, []string{"operation"})
	failures := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "freshet_request_failures_total", Help: "Operations on documents that failed as a whole.",
	}, []string{"operation", "cause"})
	operation := func(name string) Operation {
		// A series that began at 1 would hide its first failures from rate(), and so from the alerts.
		for _, kind := range []fault.Kind{fault.Internal, fault.Overloaded, fault.Unavailable, fault.DiskFull, fault.OutcomeUnknown} {
			failures.WithLabelValues(name, causeOf(kind))
		}
		return Operation{durations.WithLabelValues(name), failures.MustCurryWith(prometheus.Labels{"operation": name})}
	}
	r := &Recorder{
		Write: operation("write"), Import: operation("import"), Read: operation("read"), Find: operation("find"),
		registry: prometheus.NewRegistry(),
		queries: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "freshet_sql_duration_seconds", Help: "Time from a SQL statement's arrival to its last row.", Buckets: buckets[3:],
		}, []string{"engine", "state"}),
		scanned: prometheus.NewCounter(prometheus.CounterOpts{Name: "freshet_sql_processed_bytes_total", Help: "Bytes that SQL has processed on this node."}),
		hits:    prometheus.NewCounter(prometheus.CounterOpts{Name: "freshet_sql_cache_hits_total", Help: "Statements answered from the result cache."}),
	}
	for _, state := range []string{activity.Finished, activity.Failed, activity.Cancelled} {
		r.queries.WithLabelValues(query.Embedded, state)
	}
	r.registry.MustRegister(durations, failures, r.queries, r.scanned, r.hits,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return r
}

// Operation records one kind of request.
type Operation struct {
	duration prometheus.Observer
	failures *prometheus.CounterVec
}

// Done records a request that began at started. It takes the error's address so that it can be deferred.
func (o Operation) Done(started time.Time, outcome *error) {
	o.duration.Observe(time.Since(started).Seconds())
	if err := *outcome; errors.Is(err, context.Canceled) {
		o.failures.WithLabelValues("cancelled").Inc()
	} else if err != nil {
		o.failures.WithLabelValues(causeOf(fault.From(err).Kind)).Inc()
	}
}

func causeOf(kind fault.Kind) string { return strings.ReplaceAll(kind.Error(), " ", "_") }

// QueryEnded records a SQL statement.
func (r *Recorder) QueryEnded(q activity.Record) {
	r.queries.WithLabelValues(q.Engine, q.State).Observe(q.ElapsedMs / 1000)
	r.scanned.Add(float64(q.BytesProcessed))
	if q.Cached {
		r.hits.Inc()
	}
}
