connection: {kind: sqlite, path: shop.sqlite}
datasets:
  - name: customers
    table: customers
    primary_key: [id]
    columns: [id, region, {name: email, pii: true}, website, salary]
    metrics: [{name: people, sql: count(DISTINCT email)}]
  - name: orders
    table: orders
    columns: [id, customer_id, amount]
    metrics: [{name: revenue, sql: sum(amount)}]
    references: [{name: customer, dataset: customers, columns: {customer_id: id}}]
  - {name: payroll, table: payroll, columns: [id]}
  - name: pay
    summary: {of: customers, by: [region], person: id, min_group: 3, means: {salary: {step: 5}}}
roles:
  - {name: admin, datasets: "*", pii_clearance: true}
  - name: partner
    datasets: [customers, orders]
    hidden_columns: {customers: [salary]}
    row_filters: {customers: "region = :region", orders: customer_id IN (SELECT id FROM customers)}
  - {name: dashboard, datasets: [orders], run_sql: false}
  - {name: capped, datasets: [orders], limits: {max_rows: 2, max_concurrent: 1}}
  - name: support
    datasets: [customers]
    masks: {customers: {email: domain, salary: {bucket: 20}, website: {last: 13}, id: blank}}
    lookups: {customers: [email]}
  - {name: finance, datasets: [pay, orders]}
