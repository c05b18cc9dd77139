nme: acme
toolset: table
connection: {kind: postgres, dsn_env: "postgres://app:hunter2@db/x", path: x, max_connections: 0}
datasets: {name: orders}
roles:
  - name: analyst
    datasets: "*"
    run_sql: no
    run_sql: true
    row_filters:
    "": 1
limits: {max_rows: 1.5, timeout_s: .nan, max_cell_chars: "${UNSET}", max_sql_chars: [1], max_concurrent: 99999999999999999999}
description: costs ${5}
allowed_functions: ["f()"]
saml: {}
server:
  public_url: https://app:hunter2@example.com
  allowed_origins: ["*", https://example.com/app]
  trusted_proxies: [proxy.local]
