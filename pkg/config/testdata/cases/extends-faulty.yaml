extends: nothing-required.yaml
toolset: x
connection: {kind: postgres, dsn_env: DSN}
datasets: [{name: orders, table: orders, columns: [id]}]
roles: [{name: analyst, datasets: "*"}]
keys_file: empty.yaml
