# Every key, in the forms that people write.
name: acme
description: |
  Orders of Müller & Söhne.
  Prices are in $${CURRENCY}.
toolset: warehouse
connections:
  main: {kind: postgres, dsn_env: WAREHOUSE_MCP_POSTGRES_DSN}
  files:
    kind: duckdb
    path: data/events.duckdb
    max_connections: ${POOL:-2}
datasets:
  - name: orders
    connection: main
    table: sales."Orders.2024"
    grain: one row per order
    time_column: customer.joined_at
    primary_key: [id]
    columns:
      - id
      - customer_id
      - Größe
      - 2024
      - &email {name: email, pii: true, description: Where receipts go.}
      - {name: title, pii_when: "kind IN (2, 3)"}
      - {name: note, free_text: true}
      - {name: net, sql: "amount - tax", pii: false}
      - {name: is_recent, sql: "ordered_at > now() - interval '90 days'", conditions_only: true}
    metrics: [{name: revenue, sql: "sum(net)", description: Net of tax.}]
    references: [{name: customer, dataset: customers, columns: {customer_id: id}}]
  - name: customers
    connection: main
    sql: >
      SELECT id, email, joined_at, tenant_id, region
      FROM sales.customers
    primary_key: [id]
    columns: [id, joined_at, {<<: *email, description: The login.}]
  - {name: events, connection: files, table: events, columns: [id]}
default_role: analyst
roles:
  - {name: analyst, datasets: "*", api_key_env: KEY_ANALYST, monitoring: true}
  - {name: safety, datasets: "*", pii_clearance: true, api_key_env: KEY_UNSET}
  - name: partner
    datasets: [orders, events]
    row_filters:
      orders: customer_id IN (SELECT id FROM customers)
      customers: tenant_id = :tenant AND region IN ::regions
      events: true
    hidden_columns: {orders: [note]}
    run_sql: false
    pseudonym_scope: ":tenant"
    limits: {max_rows: 100.0}
keys:
  - name: globex
    sha256: 0000000000000000000000000000000000000000000000000000000000000017
    role: partner
    expires: 2027-06-30
    attributes:
      tenant: 007
      regions: [NO, 1e3, 1.10, 0x1F, 1_000, +5, True, 123456789012345678901234567890, "${TRICKY}"]
    limits: {requests_per_minute: 60, bytes_per_day: 50000000000}
keys_file: keys.yaml
limits: {timeout_s: 0.5, max_cell_chars: "${CELL:-300}"}
allowed_functions: [soundex]
audit_log: audit.jsonl
audit_attributes: [tenant]
server:
  public_url: https://data.example.com/
  allowed_origins: ["https://App.example.com:443/", "http://localhost:3000"]
  trusted_proxies: [10.1.2.3/8, "::1"]
  redis_url_env: REDIS_URL
oidc:
  issuer: https://login.example.com/
  audience: https://data.example.com/mcp
  scopes: ["api://data/read"]
  roles: [{value: Data Team, role: analyst}, {value: 42, role: partner}]
  attributes: {tenant: org.id, regions: "https://example.com/regions"}
