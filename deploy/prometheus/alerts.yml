# Alert rules for a scrape job named warehouse-mcp. Thresholds are starting points.
groups:
  - name: warehouse-mcp
    rules:
      - alert: WarehouseMCPDown
        # Each installation counts alone, so that staging cannot hide production. If yours differ by another label, add it.
        # Pods that are gone have no series, so one that was seen in the last day is remembered.
        expr: |
          count by (cluster, namespace, service, env, environment) (max_over_time(up{job="warehouse-mcp"}[1d]))
            unless count by (cluster, namespace, service, env, environment) (up{job="warehouse-mcp"} == 1)
          or absent(max_over_time(up{job="warehouse-mcp"}[1d]))
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No replica of the gateway answers."
          description: "Read the replicas' logs. A replica does not start on an invalid configuration."

      - alert: WarehouseMCPAuditFailing
        # increase() misses what a counter had at its first scrape, so a new series counts whole.
        expr: |
          (warehouse_mcp_audit_failures_total unless last_over_time(warehouse_mcp_audit_failures_total[1h] offset 5m)) > 0
            or increase(warehouse_mcp_audit_failures_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write its audit log."
          description: "Its calls return no data until it can. Look for a full disk or a closed log pipe."

      - alert: WarehouseMCPConfigInvalid
        expr: warehouse_mcp_config_valid == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refused a changed configuration or keys file."
          description: "It still serves the old policy, takes no new key, and will not survive a restart. Its log names the mistake."

      - alert: WarehouseMCPWarehouseDown
        expr: warehouse_mcp_backend_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach the connection {{ $labels.connection }}."
          description: "Calls to it are refused as unavailable. Check the warehouse, the login and the network policy."

      - alert: WarehouseMCPDatasetsOffline
        expr: warehouse_mcp_datasets_offline > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} datasets of the connection {{ $labels.connection }} are offline on {{ $labels.instance }}."
          description: "Their tables no longer fit the configuration. The log and `warehouse-mcp check` name the lines; the other datasets are served."

      - alert: WarehouseMCPCallsFailing
        expr: |
          sum by (cluster, namespace, service, env, environment) (rate(warehouse_mcp_calls_total{code=~"internal|unavailable"}[5m]))
            / sum by (cluster, namespace, service, env, environment) (rate(warehouse_mcp_calls_total[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Over 5% of calls fail through no fault of the caller's."
          description: "The audit log has their request ids, and the gateway's log the cause."

      - alert: WarehouseMCPCallsTimingOut
        expr: |
          sum by (cluster, namespace, service, env, environment, role) (rate(warehouse_mcp_calls_total{code=~"timeout|busy"}[10m]))
            / sum by (cluster, namespace, service, env, environment, role) (rate(warehouse_mcp_calls_total[10m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over 10% of the calls of the role {{ $labels.role }} time out or are turned away as busy."
          description: "Find the key and the query in the audit log."

      - alert: WarehouseMCPPoolFull
        expr: avg_over_time(warehouse_mcp_pool_in_use_connections[10m]) / warehouse_mcp_pool_max_connections > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps over 80% of the pool of {{ $labels.connection }} busy."
          description: "Raise max_connections or add replicas, if the warehouse has room."

      - alert: WarehouseMCPRedisDown
        expr: warehouse_mcp_redis_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach Redis."
          description: "It counts rates and byte budgets alone, so a key can use its limits once on each replica."

      - alert: WarehouseMCPFailedLogins
        expr: sum by (cluster, namespace, service, env, environment) (rate(warehouse_mcp_failed_logins_total[10m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "More than one login a second fails."
          description: "The audit log's failed_login lines give the addresses and reasons."

      - alert: WarehouseMCPThrottling
        expr: sum by (cluster, namespace, service, env, environment, role) (rate(warehouse_mcp_throttled_requests_total[10m])) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A key of the role {{ $labels.role }} stays past its rate."
          description: "An agent may be in a loop. The audit log's throttled lines name the key."

      - alert: WarehouseMCPTooExpensive
        # The series is born with the first refusal, so a new one counts whole.
        expr: |
          sum by (cluster, namespace, service, env, environment, role) (
            (warehouse_mcp_calls_total{code="too_expensive"} unless last_over_time(warehouse_mcp_calls_total{code="too_expensive"}[1h] offset 15m))
              or increase(warehouse_mcp_calls_total{code="too_expensive"}[15m])
          ) > 20
        labels: {severity: warning}
        annotations:
          summary: "The role {{ $labels.role }} keeps running into limits of size or cost."
          description: "See the playbook for runaway cost in docs/guides/operations.md."

      - alert: WarehouseMCPKeyExpiring
        expr: min by (cluster, namespace, service, env, environment, role) (warehouse_mcp_key_expiry_timestamp_seconds) - time() < 14 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A key of the role {{ $labels.role }} expires in {{ $value | humanizeDuration }}."
          description: "`warehouse-mcp keys list` names it. To renew it, see docs/guides/keys.md."

      - alert: WarehouseMCPAuditKeyMissing
        expr: count by (cluster, namespace, service, env, environment) (warehouse_mcp_audit_chain_length{keyed="false"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The audit log is sealed without a key."
          description: "Whoever can edit it can also seal it again. Set WAREHOUSE_MCP_AUDIT_KEY, or the chart's auditKeySecret, and restart."

      - alert: WarehouseMCPTracesLost
        expr: rate(warehouse_mcp_trace_export_failures_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps losing spans."
          description: "Calls are not affected. Its log has the cause; check the collector and the network policy. See docs/guides/tracing.md."
