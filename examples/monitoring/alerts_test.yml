# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: each alert fires for the sick node, and none for the well one
    interval: 1m
    input_series:
      - {series: 'up{job="freshet-sick", instance="sick"}', values: 0x20}
      - {series: 'freshet_raft_has_leader{job="freshet-sick", instance="sick"}', values: 0x20}
      - {series: 'freshet_raft_is_leader{job="freshet-sick", instance="sick"}', values: 1x20}
      - {series: 'freshet_disk_free_bytes{job="freshet-sick", instance="sick"}', values: 10x20}
      - {series: 'freshet_disk_capacity_bytes{job="freshet-sick", instance="sick"}', values: 100x20}
      - {series: 'freshet_problems{job="freshet-sick", instance="sick"}', values: 1x20}
      - {series: 'freshet_request_failures_total{job="freshet-sick", instance="sick", cause="disk_full"}', values: 0+5x20}
      - {series: 'freshet_raft_fsyncs_total{job="freshet-sick", instance="sick"}', values: 0+10x20}
      - {series: 'freshet_raft_fsync_seconds_total{job="freshet-sick", instance="sick"}', values: 0+1x20}
      - {series: 'freshet_sync_lag_seconds{job="freshet-sick", instance="sick", database="shop", container="orders"}', values: 600x20}
      - {series: 'freshet_columns_widened_to_text{job="freshet-sick", instance="sick", database="shop", container="orders"}', values: 0x10 1x10}
      - {series: 'freshet_group_lag_seconds{job="freshet-sick", instance="sick", database="shop", container="orders", group="mail"}', values: 7200x20}
      - {series: 'freshet_sql_budget_used_bytes{job="freshet-sick", instance="sick", period="day"}', values: 95x20}
      - {series: 'freshet_sql_budget_limit_bytes{job="freshet-sick", instance="sick", period="day"}', values: 100x20}
      - {series: 'up{job="freshet-well", instance="well"}', values: 1x20}
      - {series: 'freshet_raft_has_leader{job="freshet-well", instance="well"}', values: 1x20}
      - {series: 'freshet_raft_is_leader{job="freshet-well", instance="well"}', values: 0x20}
      - {series: 'freshet_disk_free_bytes{job="freshet-well", instance="well"}', values: 50x20}
      - {series: 'freshet_disk_capacity_bytes{job="freshet-well", instance="well"}', values: 100x20}
      - {series: 'freshet_problems{job="freshet-well", instance="well"}', values: 0x20}
      - {series: 'freshet_request_failures_total{job="freshet-well", instance="well", cause="disk_full"}', values: 0x20}
      - {series: 'freshet_request_failures_total{job="freshet-well", instance="well", cause="not_found"}', values: 0+5x20}
      - {series: 'freshet_raft_fsyncs_total{job="freshet-well", instance="well"}', values: 0+1000x20}
      - {series: 'freshet_raft_fsync_seconds_total{job="freshet-well", instance="well"}', values: 0+1x20}
      - {series: 'freshet_sync_lag_seconds{job="freshet-well", instance="well", database="shop", container="orders"}', values: 600x20}
      - {series: 'freshet_columns_widened_to_text{job="freshet-well", instance="well", database="shop", container="orders"}', values: 2x20}
      - {series: 'freshet_group_lag_seconds{job="freshet-well", instance="well", database="shop", container="orders", group="mail"}', values: 5x20}
      - {series: 'freshet_sql_budget_used_bytes{job="freshet-well", instance="well", period="day"}', values: 10x20}
      - {series: 'freshet_sql_budget_limit_bytes{job="freshet-well", instance="well", period="day"}', values: 100x20}
    promql_expr_test:
      - eval_time: 20m
        expr: count by (job, alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{job="freshet-sick", alertname="FreshetDown"}', value: 1}
          - {labels: '{job="freshet-sick", alertname="FreshetHasNoLeader"}', value: 1}
          - {labels: '{job="freshet-sick", alertname="FreshetDiskIsFilling"}', value: 1}
          - {labels: '{job="freshet-sick", alertname="FreshetNeedsAPerson"}', value: 1}
          - {labels: '{job="freshet-sick", alertname="FreshetRequestsFail"}', value: 1}
          - {labels: '{job="freshet-sick", alertname="FreshetFsyncIsSlow"}', value: 1}
          - {labels: '{job="freshet-sick", alertname="FreshetLakeIsBehind"}', value: 1}
          - {labels: '{job="freshet-sick", alertname="FreshetColumnBecameText"}', value: 1}
          - {labels: '{job="freshet-sick", alertname="FreshetGroupIsBehind"}', value: 1}
          - {labels: '{job="freshet-sick", alertname="FreshetBudgetIsNearlyUsed"}', value: 1}
