package metrics

import (
	"errors"
	"io"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/query/activity"
	"github.com/freshetdb/freshet/query/budget"
	"github.com/freshetdb/freshet/raft"
)

// MediaType is that of WriteText.
const MediaType = "text/plain; version=0.0.4; charset=utf-8"

// State is a node at one moment.
type State struct {
	Status  wire.Status
	Raft    raft.Status
	Feeds   []Feed
	Groups  []ContainerGroup
	Queries []activity.Record
	Budget  budget.Report

	ResultCacheBytes, LakeCacheBytes int64
	DiskFree, DiskCapacity           uint64
}

// Feed is how far a container's feed has come.
type Feed struct {
	Database, Container string
	Position            uint64
}

// ContainerGroup is a consumer group and its container.
type ContainerGroup struct {
	Database, Container string
	wire.Group
}

// WriteText writes the Recorder's metrics and the state's.
func (r *Recorder) WriteText(w io.Writer, state State) error {
	present := prometheus.NewRegistry()
	if err := present.Register(stateCollector{&state}); err != nil {
		return err
	}
	families, err := prometheus.Gatherers{r.registry, present}.Gather()
	for _, family := range families {
		_, writeErr := expfmt.MetricFamilyToText(w, family)
		err = errors.Join(err, writeErr)
	}
	return err
}

type stateCollector struct{ *State }

// Describe is empty, which tells the registry that the metrics vary.
func (stateCollector) Describe(chan<- *prometheus.Desc) {}

func (s stateCollector) Collect(out chan<- prometheus.Metric) {
	s.collectNode(sink{out: out})
	s.collectRaft(sink{out: out})
	s.collectContainers(sink{out: out})
	s.collectSQL(sink{out: out})
}

func (s stateCollector) collectNode(to sink) {
	to.with(prometheus.Labels{"version": s.Status.Version, "node": s.Status.Node}).gauge("build_info", "Always 1.", 1)
	to.gauge("problems", "Things that need a person; `freshet status` names them.", float64(len(s.Status.Problems)))
	to.gauge("disk_free_bytes", "Free space on the data disk.", float64(s.DiskFree))
	to.gauge("disk_capacity_bytes", "Size of the data disk.", float64(s.DiskCapacity))
	to.with(prometheus.Labels{"cache": "results"}).gauge("cache_bytes", "What a cache holds.", float64(s.ResultCacheBytes))
	to.with(prometheus.Labels{"cache": "lake"}).gauge("cache_bytes", "What a cache holds.", float64(s.LakeCacheBytes))
}

func (s stateCollector) collectRaft(to sink) {
	r := s.Raft
	to.gauge("raft_is_leader", "1 on the leader.", oneIf(r.Role == raft.RoleLeader))
	to.gauge("raft_has_leader", "1 while this node knows a leader.", oneIf(r.Leader != ""))
	to.gauge("raft_term", "The election term.", float64(r.Term))
	to.gauge("raft_commit_index", "The last log entry known to be committed.", float64(r.CommitIndex))
	to.gauge("raft_applied_index", "The last log entry applied here.", float64(r.AppliedIndex))
	to.gauge("raft_log_bytes", "Size of the log on disk.", float64(r.LogBytes))
	to.gauge("raft_queued_bytes", "Commands that wait to enter the log.", float64(r.QueuedBytes))
	to.counter("raft_fsyncs_total", "Batches written and synced to the log.", float64(r.Syncs))
	to.counter("raft_fsync_seconds_total", "Time that writing and syncing them took.", r.SyncTime.Seconds())
	for _, member := range s.Status.Members {
		if r.Role == raft.RoleLeader {
			to := to.with(prometheus.Labels{"member": member.ID})
			to.gauge("raft_member_lag_entries", "Committed entries that a member has not stored. On the leader only.", float64(member.Lag))
			to.gauge("raft_member_up", "1 while a member answers. On the leader only.", oneIf(!member.Silent))
		}
	}
}

func (s stateCollector) collectContainers(to sink) {
	for _, c := range s.Status.Containers {
		to := to.with(prometheus.Labels{"database": c.Database, "container": c.Container})
		to.gauge("documents", "Documents in a container.", float64(c.Documents))
		to.gauge("sync_lag_changes", "Changes that the lake lacks.", float64(c.LagChanges))
		to.gauge("sync_lag_seconds", "Age of the oldest change that the lake lacks.", c.LagSeconds)
		to.gauge("lake_files", "Data files in the table's newest version.", float64(c.LakeFiles))
		to.gauge("lake_bytes", "Size of those files.", float64(c.LakeBytes))
		to.gauge("columns_widened_to_text", "Columns that mixed types have turned into text.", float64(len(c.WidenedToText)))
	}
	for _, f := range s.Feeds {
		to.with(prometheus.Labels{"database": f.Database, "container": f.Container}).
			counter("changes_total", "Changes to a container, through any node.", float64(f.Position))
	}
	for _, g := range s.Groups {
		to := to.with(prometheus.Labels{"database": g.Database, "container": g.Container, "group": g.Name})
		to.gauge("group_lag_changes", "Changes that a consumer group has not acknowledged.", float64(g.LagChanges))
		to.gauge("group_lag_seconds", "Age of the oldest of those.", g.LagSeconds)
		to.gauge("group_members", "Members of a consumer group.", float64(g.Members))
	}
}

func (s stateCollector) collectSQL(to sink) {
	byState := map[string]float64{}
	for _, q := range s.Queries {
		byState[q.State]++
	}
	for _, state := range []string{activity.Running, activity.Queued} {
		to.with(prometheus.Labels{"state": state}).gauge("sql_queries", "Statements that have not ended.", byState[state])
	}
	for _, use := range s.Budget.Periods {
		to := to.with(prometheus.Labels{"period": use.Period})
		to.gauge("sql_budget_used_bytes", "Bytes that the cluster has processed in the present period.", float64(use.Bytes))
		if use.Limit > 0 {
			to.gauge("sql_budget_limit_bytes", "The period's budget, if it has one.", float64(use.Limit))
		}
	}
}

// sink takes metrics that share labels.
type sink struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

func (s sink) with(labels prometheus.Labels) sink { return sink{s.out, labels} }

func (s sink) gauge(name, help string, value float64) {
	s.add(prometheus.GaugeValue, name, help, value)
}
func (s sink) counter(name, help string, value float64) {
	s.add(prometheus.CounterValue, name, help, value)
}

func (s sink) add(kind prometheus.ValueType, name, help string, value float64) {
	description := prometheus.NewDesc("freshet_"+name, help, nil, s.labels)
	metric, err := prometheus.NewConstMetric(description, kind, value)
	if err != nil {
		metric = prometheus.NewInvalidMetric(description, err)
	}
	s.out <- metric
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
