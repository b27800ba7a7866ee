# promtool test rules docker/prometheus/alerts_test.yml
#
# Samples are a minute apart. In each case the instance `bad` must fire and `good` must not.
rule_files: [alerts.yml]

tests:
  - name: a failed scrape, but not a brief one
    interval: 1m
    input_series:
      - {series: 'up{job="mutuals", instance="bad"}', values: 1 0 0 0}
      - {series: 'up{job="mutuals", instance="good"}', values: 1 1 1 0}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="MutualsDown", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: no target at all
    interval: 1m
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="MutualsDown", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{labels: '{}', value: 1}]

  - name: one replica of three leaves service discovery, but not a rolling update
    interval: 1m
    input_series:
      - {series: 'up{job="mutuals", instance="first"}', values: 1x60}
      - {series: 'up{job="mutuals", instance="replaced"}', values: 1x20 stale}
      - {series: 'up{job="mutuals", instance="replacement"}', values: _x15 1x45}
      - {series: 'up{job="mutuals", instance="lost"}', values: 1x40 stale}
    promql_expr_test:
      - expr: count(ALERTS{alertname="MutualsReplicaLost"})
        eval_time: 35m
        exp_samples: []
      - expr: count(ALERTS{alertname="MutualsReplicaLost", alertstate="firing"})
        eval_time: 50m
        exp_samples: [{labels: '{}', value: 1}]

  - name: three restarts, but not one
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="mutuals", instance="bad"}', values: 0 60 120 180}
      - {series: 'process_start_time_seconds{job="mutuals", instance="good"}', values: 0 60 60 60}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="MutualsRestarting", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: not serving, but not a recovery
    interval: 1m
    input_series:
      - {series: 'mutuals_serving{job="mutuals", instance="bad"}', values: 0x11}
      - {series: 'mutuals_serving{job="mutuals", instance="good"}', values: 0x8 1x2}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="MutualsNotServing", alertstate="firing"})
        eval_time: 11m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: the server's errors, but not the caller's
    interval: 1m
    input_series:
      - series: grpc_server_handled_total{job="mutuals", instance="bad", grpc_code="OK"}
        values: 0+98x10
      - series: grpc_server_handled_total{job="mutuals", instance="bad", grpc_code="Unavailable"}
        values: 0+2x10
      - series: grpc_server_handled_total{job="mutuals", instance="good", grpc_code="InvalidArgument"}
        values: 0+50x10
      - series: grpc_server_handled_total{job="mutuals", instance="good", grpc_code="Unavailable"}
        values: 0x10
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="MutualsErrors", alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: slow suggestions, but not slow streams
    interval: 1m
    input_series:
      - series: grpc_server_handling_seconds_bucket{job="mutuals", instance="bad",
          grpc_method="SuggestFriends", le="0.1"}
        values: 0+90x15
      - series: grpc_server_handling_seconds_bucket{job="mutuals", instance="bad",
          grpc_method="SuggestFriends", le="+Inf"}
        values: 0+100x15
      - series: grpc_server_handling_seconds_bucket{job="mutuals", instance="good",
          grpc_method="Export", le="0.1"}
        values: 0+90x15
      - series: grpc_server_handling_seconds_bucket{job="mutuals", instance="good",
          grpc_method="Export", le="+Inf"}
        values: 0+100x15
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="MutualsSlowSuggestions", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: slow commits, but not one in a thousand
    interval: 1m
    input_series:
      - series: mutuals_commit_seconds_bucket{job="mutuals", instance="bad", le="1"}
        values: 0+90x15
      - series: mutuals_commit_seconds_bucket{job="mutuals", instance="bad", le="+Inf"}
        values: 0+100x15
      - series: mutuals_commit_seconds_bucket{job="mutuals", instance="good", le="0.5"}
        values: 0+999x15
      - series: mutuals_commit_seconds_bucket{job="mutuals", instance="good", le="+Inf"}
        values: 0+1000x15
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="MutualsSlowCommits", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: steady shedding, but not a burst
    interval: 1m
    input_series:
      - {series: 'mutuals_shed_total{job="mutuals", instance="bad"}', values: 0+5x8}
      - {series: 'mutuals_shed_total{job="mutuals", instance="good"}', values: 0x3 500x4}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="MutualsShedding", alertstate="firing"})
        eval_time: 8m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: memory at 95%, but not at 85%
    interval: 1m
    input_series:
      - {series: 'mutuals_memory_bytes{job="mutuals", instance="bad"}', values: 95x11}
      - {series: 'mutuals_memory_limit_bytes{job="mutuals", instance="bad"}', values: 100x11}
      - {series: 'mutuals_memory_bytes{job="mutuals", instance="good"}', values: 85x11}
      - {series: 'mutuals_memory_limit_bytes{job="mutuals", instance="good"}', values: 100x11}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="MutualsMemoryNearLimit", alertstate="firing"})
        eval_time: 11m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: a snapshot that failed lately, but not long ago
    interval: 1m
    input_series:
      - {series: 'mutuals_snapshot_failures_total{job="mutuals", instance="bad"}', values: 0x18 1 1}
      - {series: 'mutuals_snapshot_failures_total{job="mutuals", instance="good"}', values: 0 1x19}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="MutualsSnapshotsFailing", alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: a lagging replica, but not one that is loading
    interval: 1m
    input_series:
      - {series: 'mutuals_replica_lag_seconds{job="mutuals", instance="bad"}', values: 0+60x3}
      - {series: 'mutuals_serving{job="mutuals", instance="bad"}', values: 1x3}
      - {series: 'mutuals_replica_lag_seconds{job="mutuals", instance="good"}', values: 0+60x3}
      - {series: 'mutuals_serving{job="mutuals", instance="good"}', values: 0x3}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="MutualsReplicaLag", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: a recent reload, but not an old one
    interval: 1m
    input_series:
      - {series: 'mutuals_reloads_total{job="mutuals", instance="bad"}', values: 0x18 1 1}
      - {series: 'mutuals_reloads_total{job="mutuals", instance="good"}', values: 0 1x19}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="MutualsReplicaReloaded", alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: an outdated model, but not one that was tuned again
    interval: 1m
    input_series:
      - {series: 'mutuals_model_outdated{job="mutuals", instance="bad"}', values: 1x31}
      - {series: 'mutuals_model_outdated{job="mutuals", instance="good"}', values: 1x20 0x10}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="MutualsModelOutdated", alertstate="firing"})
        eval_time: 31m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: a certificate with 13 days left, but not one with 15
    interval: 1m
    input_series:
      - series: 'mutuals_tls_certificate_expiry_timestamp_seconds{job="mutuals", instance="bad"}'
        values: 1123200x2
      - series: 'mutuals_tls_certificate_expiry_timestamp_seconds{job="mutuals", instance="good"}'
        values: 1296000x2
    promql_expr_test:
      - expr: >-
          count by (instance) (ALERTS{alertname="MutualsCertificateExpiring", alertstate="firing"})
        eval_time: 2m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: a bad token file, but not one that was mended
    interval: 1m
    input_series:
      - {series: 'mutuals_credentials_stale{job="mutuals", instance="bad"}', values: 1x6}
      - {series: 'mutuals_credentials_stale{job="mutuals", instance="good"}', values: 1x3 0x2}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="MutualsCredentialsStale", alertstate="firing"})
        eval_time: 6m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: a feed that stays behind, but not one that catches up
    interval: 1m
    input_series:
      - {series: 'mutuals_feed_age_seconds{job="mutuals", instance="bad"}', values: 1+60x7}
      - {series: 'mutuals_feed_age_seconds{job="mutuals", instance="good"}', values: 1+60x4 1x2}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="MutualsFeedBehind", alertstate="firing"})
        eval_time: 7m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]

  - name: a leader that withholds, lacks its setup and never reconciles, but not a standby
    interval: 1m
    input_series:
      - {series: 'mutuals_sync_leading{job="mutuals-sync", instance="bad"}', values: 1x121}
      - {series: 'mutuals_sync_leading{job="mutuals-sync", instance="good"}', values: 0x121}
      - {series: 'mutuals_sync_setup_problems{job="mutuals-sync", instance="bad"}', values: 1x121}
      - {series: 'mutuals_sync_setup_problems{job="mutuals-sync", instance="good"}', values: 0x121}
      - series: 'mutuals_sync_withheld_removals{job="mutuals-sync", instance="bad", kind="edges"}'
        values: 2000x121
      - series: 'mutuals_sync_withheld_removals{job="mutuals-sync", instance="good", kind="edges"}'
        values: 2000x121
      - series: 'mutuals_sync_last_reconcile_timestamp_seconds{job="mutuals-sync", instance="bad"}'
        values: -90000x121
      - series: 'mutuals_sync_last_reconcile_timestamp_seconds{job="mutuals-sync", instance="good"}'
        values: -90000x121
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="MutualsSyncWithholding", alertstate="firing"})
        eval_time: 121m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
      - expr: count by (instance) (ALERTS{alertname="MutualsSyncSetup", alertstate="firing"})
        eval_time: 121m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
      - expr: >-
          count by (instance) (ALERTS{alertname="MutualsSyncNotReconciling", alertstate="firing"})
        eval_time: 121m
        exp_samples: [{labels: '{instance="bad"}', value: 1}]
