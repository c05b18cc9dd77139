connections:
  main: {kind: postgres, dsn_env: DSN}
  other: {kind: duckdb, path: "demo:wikipedia"}
  third: {kind: oracle}
  fourth: postgres://app:hunter2@db/x
datasets:
  - name: orders
    connection: main
    table: a..b
    time_column: custmer.joined_at
    primary_key: [idd]
    columns:
      - id
      - id
      - _GW_1
      - null
      - {name: a, pii: true, pii_when: id = 1}
      - {name: b, pii: true, free_text: true}
      - {name: c, pii_when: "lower(a) = 'x'"}
      - {name: d, pii_when: id IN (SELECT id FROM events)}
      - {name: e, pii: }
      - {nmae: f}
    metrics: [{name: m, sql: count(*)}, {name: m, sql: ""}]
    references:
      - {name: customer, dataset: customers, columns: {id: id}}
      - {name: event, dataset: events, columns: {id: id}}
      - {name: gone, dataset: custmers, columns: {nope: id}}
  - {name: customers, connection: main, table: c, primary_key: [id, region], columns: [id, region]}
  - {name: events, connection: other, table: e, sql: SELECT 1, columns: [id], time_column: at}
  - {name: Bad-Name, connection: mian, columns: []}
  - {name: orders, table: o, columns: [{name: x, conditions_only: true}]}
roles: [{name: analyst, datasets: "*"}]
