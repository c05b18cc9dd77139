connection: {kind: postgres, dsn_env: DSN}
datasets: [{name: orders, table: orders, columns: [id]}]
roles: [{name: analyst, datasets: "*"}]
allowed_functions: [a, ${F:-b}]
