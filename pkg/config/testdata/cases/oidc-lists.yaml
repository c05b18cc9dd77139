connection: {kind: duckdb, path: data.duckdb}
datasets: [{name: orders, table: orders, columns: [id]}]
roles: [{name: staff, datasets: "*"}, {name: lead, datasets: "*"}]
server: {public_url: "https://data.example.com"}
oidc:
  issuer: https://login.example.com
  audience: gateway
  roles:
    - {value: [sales, leads], role: lead}
    - {value: sales, role: staff}
    - {value: [leads, sales], role: staff}
    - {value: [eu, sales], role: lead}
    - {value: [/sales, /us], role: lead}
    - {value: [sales], role: lead}
    - {value: [], role: lead}
    - {value: [a, a], role: lead}
    - {value: [b, "", [c]], role: lead}
    - {value: b, role: lead}
