# Each cluster is one job, whose name begins with freshet.
groups:
  - name: freshet
    rules:
      - alert: FreshetDown
        expr: up{job=~"freshet.*"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: FreshetHasNoLeader
        expr: freshet_raft_has_leader == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} knows no leader, so it takes no writes."

      - alert: FreshetDiskIsFilling
        expr: freshet_disk_free_bytes / freshet_disk_capacity_bytes < 0.15
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The data disk of {{ $labels.instance }} has {{ $value | humanizePercentage }} free."

      - alert: FreshetNeedsAPerson
        expr: freshet_problems > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "`freshet status` on {{ $labels.instance }} names a problem."

      - alert: FreshetRequestsFail
        expr: sum by (job, instance) (rate(freshet_request_failures_total{cause=~"internal_error|unavailable|disk_full|outcome_unknown"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Requests fail on {{ $labels.instance }} for a cause that is not the client's."

      - alert: FreshetFsyncIsSlow
        expr: rate(freshet_raft_fsync_seconds_total[5m]) / rate(freshet_raft_fsyncs_total[5m]) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A sync of the log takes {{ $value | humanizeDuration }} on {{ $labels.instance }}."

      # Other nodes learn of the lake's commits late.
      - alert: FreshetLakeIsBehind
        expr: freshet_sync_lag_seconds > 300 and on (instance) freshet_raft_is_leader == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The table of {{ $labels.database }}.{{ $labels.container }} is {{ $value | humanizeDuration }} behind."

      - alert: FreshetColumnBecameText
        expr: max by (job, database, container) (freshet_columns_widened_to_text - min_over_time(freshet_columns_widened_to_text[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Mixed types turned a column of {{ $labels.database }}.{{ $labels.container }} into text: see `freshet schema`."

      - alert: FreshetGroupIsBehind
        expr: max by (job, database, container, group) (freshet_group_lag_seconds) > 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The group {{ $labels.group }} of {{ $labels.database }}.{{ $labels.container }} is {{ $value | humanizeDuration }} behind."

      - alert: FreshetBudgetIsNearlyUsed
        expr: max by (job, period) (freshet_sql_budget_used_bytes / freshet_sql_budget_limit_bytes) > 0.9
        labels: {severity: warning}
        annotations:
          summary: "SQL has used {{ $value | humanizePercentage }} of this {{ $labels.period }}'s budget."
