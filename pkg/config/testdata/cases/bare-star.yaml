connection: {kind: postgres, dsn_env: DSN}
datasets: [{name: orders, table: orders, columns: [id]}]
roles:
  - name: a
    datasets: *
