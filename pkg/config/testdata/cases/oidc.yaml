connection: {kind: duckdb, path: data.duckdb}
datasets: [{name: orders, table: orders, columns: [id]}]
roles: [{name: partner, datasets: "*", row_filters: {orders: "id = :tenant"}}]
keys: [{name: "oidc:ada", sha256: 0000000000000000000000000000000000000000000000000000000000000017, role: partner, attributes: {tenant: 1}}]
server: {redis_url_env: "redis://:hunter2@cache"}
oidc:
  issuer: http://login.example.com
  scopes: [read write]
  attributes: {1st: claim}
  roles:
    - {value: a, role: partner}
    - {value: a, role: partnr}
    - {role: ""}
