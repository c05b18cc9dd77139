# promtool test rules alerts_test.yml. Each case lists every alert that fires; a sample is one minute.
rule_files: [alerts.yml]
tests:
  - name: a busy but healthy gateway, whose callers make mistakes, raises nothing
    interval: 1m
    input_series:
      - series: 'up{job="warehouse-mcp", instance="a"}'
        values: 1x60
      - series: 'up{job="warehouse-mcp", instance="b"}'
        values: 0x60
      - series: 'warehouse_mcp_calls_total{role="analyst", code="ok"}'
        values: 0+100x60
      - series: 'warehouse_mcp_calls_total{role="analyst", code="syntax_error"}'
        values: 0+50x60
      - series: 'warehouse_mcp_calls_total{role="analyst", code="internal"}'
        values: 0+1x60
      - series: 'warehouse_mcp_calls_total{role="analyst", code="timeout"}'
        values: 0+5x60
      - series: 'warehouse_mcp_calls_total{role="analyst", code="too_expensive"}'
        values: 0+1x60
      - series: 'warehouse_mcp_audit_failures_total'
        values: 3x60
      - series: 'warehouse_mcp_config_valid'
        values: 1x60
      - series: 'warehouse_mcp_redis_up'
        values: 1x60
      - series: 'warehouse_mcp_backend_up'
        values: 1x60
      - series: 'warehouse_mcp_pool_in_use_connections'
        values: 7x60
      - series: 'warehouse_mcp_pool_max_connections'
        values: 10x60
      - series: 'warehouse_mcp_failed_logins_total'
        values: 0+10x60
      - series: 'warehouse_mcp_throttled_requests_total'
        values: 0+10x60
      - series: 'warehouse_mcp_audit_chain_length{keyed="true"}'
        values: 0+100x60
      - series: 'warehouse_mcp_trace_export_failures_total'
        values: 0x40 512x20
    promql_expr_test:
      - eval_time: 45m
        expr: &firing count by (alertname, role, instance) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: the last replica goes
    interval: 1m
    input_series:
      - series: 'up{job="warehouse-mcp", instance="a"}'
        values: 1x4 0x10
    promql_expr_test:
      - eval_time: 6m
        expr: *firing
        exp_samples: []
      - eval_time: 8m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="WarehouseMCPDown"}', value: 1}

  - name: production dies or vanishes while staging lives
    interval: 1m
    input_series:
      - series: 'up{job="warehouse-mcp", namespace="staging", instance="a"}'
        values: 1x60
      - series: 'up{job="warehouse-mcp", namespace="production", instance="b"}'
        values: 1x4 0x30
      - series: 'up{job="warehouse-mcp", namespace="production-eu", instance="c"}'
        values: 1x4 stale
      - series: 'up{job="warehouse-mcp", namespace="staging", instance="replaced"}'
        values: 1x4 stale
    promql_expr_test:
      - eval_time: 20m
        expr: count by (alertname, namespace) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="WarehouseMCPDown", namespace="production"}', value: 1}
          - {labels: '{alertname="WarehouseMCPDown", namespace="production-eu"}', value: 1}

  - name: no replica was ever scraped
    interval: 1m
    promql_expr_test:
      - eval_time: 5m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="WarehouseMCPDown"}', value: 1}

  - name: counters are born above zero
    interval: 1m
    input_series:
      - series: 'up{job="warehouse-mcp", instance="a"}'
        values: 1x60
      - series: 'warehouse_mcp_calls_total{role="partner", code="too_expensive"}'
        values: _x19 30x40
      - series: 'warehouse_mcp_audit_failures_total{instance="a"}'
        values: _x19 2x40
    promql_expr_test:
      - eval_time: 22m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="WarehouseMCPTooExpensive", role="partner"}', value: 1}
          - {labels: '{alertname="WarehouseMCPAuditFailing", instance="a"}', value: 1}
      - eval_time: 40m
        expr: *firing
        exp_samples: []

  - name: a dataset is offline for a moment, and another for good
    interval: 1m
    input_series:
      - series: 'up{job="warehouse-mcp", instance="a"}'
        values: 1x60
      - series: 'warehouse_mcp_datasets_offline{instance="a"}'
        values: 0x4 1x20
      - series: 'warehouse_mcp_datasets_offline{instance="b"}'
        values: 0x8 1x2 0x10
    promql_expr_test:
      - eval_time: 11m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="WarehouseMCPDatasetsOffline", instance="a"}', value: 1}

  - name: one audit line is lost
    interval: 1m
    input_series:
      - series: 'up{job="warehouse-mcp", instance="a"}'
        values: 1x60
      - series: 'warehouse_mcp_audit_failures_total{instance="a"}'
        values: 0x4 1x20
    promql_expr_test:
      - eval_time: 5m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="WarehouseMCPAuditFailing", instance="a"}', value: 1}
      - eval_time: 15m
        expr: *firing
        exp_samples: []

  - name: the configuration, the warehouse and Redis fail
    interval: 1m
    input_series:
      - series: 'up{job="warehouse-mcp", instance="a"}'
        values: 1x60
      - series: 'warehouse_mcp_config_valid{instance="a"}'
        values: 1x4 0x20
      - series: 'warehouse_mcp_backend_up{instance="a"}'
        values: 1x4 0x20
      - series: 'warehouse_mcp_redis_up{instance="a"}'
        values: 1x4 0x20
    promql_expr_test:
      - eval_time: 5m
        expr: *firing
        exp_samples: []
      - eval_time: 7m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="WarehouseMCPConfigInvalid", instance="a"}', value: 1}
          - {labels: '{alertname="WarehouseMCPWarehouseDown", instance="a"}', value: 1}
      - eval_time: 11m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="WarehouseMCPConfigInvalid", instance="a"}', value: 1}
          - {labels: '{alertname="WarehouseMCPWarehouseDown", instance="a"}', value: 1}
          - {labels: '{alertname="WarehouseMCPRedisDown", instance="a"}', value: 1}

  - name: a tenth of the calls fail
    interval: 1m
    input_series:
      - series: 'up{job="warehouse-mcp", instance="a"}'
        values: 1x60
      - series: 'warehouse_mcp_calls_total{role="analyst", code="ok"}'
        values: 0+90x60
      - series: 'warehouse_mcp_calls_total{role="analyst", code="unavailable"}'
        values: 0+10x60
    promql_expr_test:
      - eval_time: 5m
        expr: *firing
        exp_samples: []
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="WarehouseMCPCallsFailing"}', value: 1}

  - name: one role runs away, and another does not hide it
    interval: 1m
    input_series:
      - series: 'up{job="warehouse-mcp", instance="a"}'
        values: 1x60
      - series: 'warehouse_mcp_calls_total{role="analyst", code="ok"}'
        values: 0+1000x60
      - series: 'warehouse_mcp_calls_total{role="partner", code="ok"}'
        values: 0+10x60
      - series: 'warehouse_mcp_calls_total{role="partner", code="timeout"}'
        values: 0+5x60
      - series: 'warehouse_mcp_calls_total{role="partner", code="too_expensive"}'
        values: 0+2x60
      - series: 'warehouse_mcp_throttled_requests_total{role="partner"}'
        values: 0+120x60
    promql_expr_test:
      - eval_time: 5m
        expr: *firing
        exp_samples: []
      - eval_time: 30m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="WarehouseMCPCallsTimingOut", role="partner"}', value: 1}
          - {labels: '{alertname="WarehouseMCPTooExpensive", role="partner"}', value: 1}
          - {labels: '{alertname="WarehouseMCPThrottling", role="partner"}', value: 1}

  - name: a pool stays full
    interval: 1m
    input_series:
      - series: 'up{job="warehouse-mcp", instance="a"}'
        values: 1x60
      - series: 'warehouse_mcp_pool_in_use_connections{instance="a"}'
        values: 9x60
      - series: 'warehouse_mcp_pool_max_connections{instance="a"}'
        values: 10x60
    promql_expr_test:
      - eval_time: 5m
        expr: *firing
        exp_samples: []
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="WarehouseMCPPoolFull", instance="a"}', value: 1}

  - name: failed logins add up over replicas
    interval: 1m
    input_series:
      - series: 'up{job="warehouse-mcp", instance="a"}'
        values: 1x60
      - series: 'warehouse_mcp_failed_logins_total{instance="a"}'
        values: 0+40x60
      - series: 'warehouse_mcp_failed_logins_total{instance="b"}'
        values: 0+40x60
    promql_expr_test:
      - eval_time: 5m
        expr: *firing
        exp_samples: []
      - eval_time: 25m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="WarehouseMCPFailedLogins"}', value: 1}

  - name: a key comes within 14 days of its expiry after 10 minutes, and is renewed after 40
    interval: 1m
    input_series:
      - series: 'up{job="warehouse-mcp", instance="a"}'
        values: 1x60
      - series: 'warehouse_mcp_key_expiry_timestamp_seconds{role="partner", instance="a"}'
        values: 1210200x40 9000000x20
      - series: 'warehouse_mcp_key_expiry_timestamp_seconds{role="partner", instance="b"}'
        values: 1210200x40 9000000x20
      - series: 'warehouse_mcp_key_expiry_timestamp_seconds{role="analyst", instance="a"}'
        values: 9000000x60
    promql_expr_test:
      - eval_time: 20m
        expr: *firing
        exp_samples: []
      - eval_time: 30m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="WarehouseMCPKeyExpiring", role="partner"}', value: 1}
      - eval_time: 45m
        expr: *firing
        exp_samples: []

  - name: one replica has no audit key, and another cannot reach the collector
    interval: 1m
    input_series:
      - series: 'up{job="warehouse-mcp", instance="a"}'
        values: 1x60
      - series: 'warehouse_mcp_audit_chain_length{keyed="false", instance="a"}'
        values: 1x60
      - series: 'warehouse_mcp_audit_chain_length{keyed="true", instance="b"}'
        values: 1x60
      - series: 'warehouse_mcp_trace_export_failures_total{instance="a"}'
        values: 0x60
      - series: 'warehouse_mcp_trace_export_failures_total{instance="b"}'
        values: 0+3x60
    promql_expr_test:
      - eval_time: 10m
        expr: *firing
        exp_samples: []
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="WarehouseMCPAuditKeyMissing"}', value: 1}
          - {labels: '{alertname="WarehouseMCPTracesLost", instance="b"}', value: 1}
