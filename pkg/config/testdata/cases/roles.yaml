connection: {kind: postgres, dsn_env: DSN}
datasets:
  - {name: orders, table: orders, columns: [id, note]}
  - {name: customers, table: customers, columns: [id, {name: email, pii_when: "region <> :home"}]}
default_role: analist
roles:
  - {name: analyst, datasets: [ordrs, orders, orders], hidden_columns: {orders: [noet], order: [id]}}
  - {name: analyst, datasets: orders}
  - {name: a/b, datasets: ["*"], pseudonym_scope: "::list"}
  - {name: partial, datasets: "*", row_filters: {orders: id = 1}}
  - name: circular
    datasets: [orders]
    row_filters:
      orders: id IN (SELECT id FROM customers)
      customers: id IN (SELECT id FROM orders)
  - {name: both, datasets: [orders], row_filters: {orders: "id = :x OR id IN ::x"}}
  - {name: lost, datasets: [orders], row_filters: {orders: , custmers: true}}
  - {name: from_env, datasets: [customers], api_key_env: KEY_UNSET}
  - {name: one, datasets: [], api_key_env: KEY_ANALYST}
  - {name: two, datasets: [], api_key_env: KEY_ANALYST}
  - {name: three, datasets: [], api_key_env: KEY_SAME}
