groups:
  - name: mutuals
    rules:
      - alert: MutualsDown
        # Service discovery drops a target that has gone, which leaves no `up` to be zero.
        expr: up{job="mutuals"} == 0 or absent(up{job="mutuals"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Prometheus cannot reach a server.
          action: Read the end of its log, and check whether it was killed for memory.

      - alert: MutualsReplicaLost
        # Compared with the usual number, which a rolling update's extra replica does not move.
        expr: |
          count by (job) (up{job="mutuals"})
          < quantile_over_time(0.5, count by (job) (up{job="mutuals"})[2h:1m])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: There are fewer replicas than there have been for most of the last two hours.
          action: Unless you scaled down, find out why one is gone or is not ready.

      - alert: MutualsRestarting
        expr: changes(process_start_time_seconds{job="mutuals"}[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: A server started three times in half an hour.
          action: Read the log of the run before, and check whether it was killed for memory.

      - alert: MutualsNotServing
        # Long enough for a large graph to load.
        expr: mutuals_serving{job="mutuals"} == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: A server is up but answers no data calls.
          action: Its log says whether it is still recovering or has lost its store.

      - alert: MutualsErrors
        # Only the codes that are not the caller's fault. Refusals have an alert of their own.
        expr: |
          sum by (job, instance) (rate(grpc_server_handled_total{job="mutuals",
            grpc_code=~"Unknown|DeadlineExceeded|Internal|Unavailable|DataLoss"}[5m]))
          / sum by (job, instance) (rate(grpc_server_handled_total{job="mutuals"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of calls fail.
          action: Find the RPC and the code on the dashboard, then the cause in the log.

      - alert: MutualsSlowSuggestions
        expr: |
          histogram_quantile(0.99, sum by (job, instance, le) (rate(
            grpc_server_handling_seconds_bucket{job="mutuals", grpc_method="SuggestFriends"}[5m]
          ))) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of suggestions take more than 50 ms.
          action: Add cores or replicas if the CPU is full; otherwise read the slow-query log.

      - alert: MutualsSlowCommits
        expr: histogram_quantile(0.99, rate(mutuals_commit_seconds_bucket{job="mutuals"}[5m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of commits take more than half a second.
          action: Check the sync latency of the data volume, or the load on PostgreSQL.

      - alert: MutualsShedding
        expr: rate(mutuals_shed_total{job="mutuals"}[2m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A server keeps refusing calls to protect itself.
          action: >-
            If the reason is memory or connections, raise the limit on memory or descriptors.
            Otherwise add cores or slow the callers.

      - alert: MutualsMemoryNearLimit
        expr: mutuals_memory_bytes{job="mutuals"} / mutuals_memory_limit_bytes > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Memory is past 90% of the limit at which the graph may not grow.
          action: Give the server more memory, and raise --memory-limit if it is set.

      - alert: MutualsSnapshotsFailing
        # A snapshot's age would be a false alarm: an idle graph needs no new one.
        expr: increase(mutuals_snapshot_failures_total{job="mutuals"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Snapshots fail, so the log grows and restarts get slower.
          action: Check the free space of the store; the server's log gives the error.

      - alert: MutualsReplicaLag
        # Fires well before the default --max-staleness of five minutes ends serving.
        expr: mutuals_replica_lag_seconds{job="mutuals"} > 30 and mutuals_serving == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A replica is out of touch with PostgreSQL and answers from an old graph.
          action: Restore its path to the primary before --max-staleness stops it serving.

      - alert: MutualsReplicaReloaded
        expr: increase(mutuals_reloads_total{job="mutuals"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A replica reloaded because the log no longer led on from its graph.
          action: After a failover, check the feeds' positions for writes that were lost.

      - alert: MutualsCertificateExpiring
        expr: mutuals_tls_certificate_expiry_timestamp_seconds{job="mutuals"} - time() < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: The certificate that a server presents expires within two weeks.
          action: Replace the files of its certificate and key. It needs no restart.

      - alert: MutualsCredentialsStale
        # The wait leaves time to replace a certificate and then its key.
        expr: mutuals_credentials_stale{job="mutuals"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A token file or certificate is bad, so the old ones are still in force.
          action: Mend the file that the log names, which a restart would also need.

      - alert: MutualsModelOutdated
        # The wait leaves time for a rolling upgrade, which must end before the graph is tuned.
        expr: mutuals_model_outdated{job="mutuals"} == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Another version fitted the learned scorer, so a formula ranks in its place.
          action: Once every replica runs the same version, run `mutuals tune` again.

      - alert: MutualsFeedBehind
        expr: mutuals_feed_age_seconds{job="mutuals"} > 60
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The graph is behind its source, so new blocks and erasures may be missing.
          action: Check that `mutuals sync` is running. Its log gives the cause.

      - alert: MutualsSyncWithholding
        expr: >-
          mutuals_sync_withheld_removals{job="mutuals-sync"} > 0
          and on (instance) mutuals_sync_leading == 1
        labels: {severity: critical}
        annotations:
          summary: A reconcile withheld a mass removal, so the graph has what the tables lack.
          action: Check the tables and the config, then run `mutuals sync --once --allow-shrink`.

      - alert: MutualsSyncSetup
        expr: mutuals_sync_setup_problems{job="mutuals-sync"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The database no longer has what sync needs, as after a migration.
          action: Run the statement that sync's log gives.

      - alert: MutualsSyncNotReconciling
        # One is due at each start, and each day. The wait leaves it time to finish.
        expr: >-
          time() - mutuals_sync_last_reconcile_timestamp_seconds{job="mutuals-sync"} > 86400
          and mutuals_sync_leading == 1
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: No reconcile has finished since sync started, or for a day.
          action: Sync's log gives the cause, such as a full server or a table that stays locked.
