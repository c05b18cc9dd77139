# MySQL or MariaDB in another namespace, which is all that the pods may reach. The Secret holds a SELECT-only login's DSN.
image: {repository: warehouse-mcp, tag: dev}
config: |
  connection: {kind: mysql, dsn_env: WAREHOUSE_MCP_MYSQL_DSN}
  datasets:
    - {name: orders, table: orders, columns: [id, amount, {name: email, pii: true}]}
  roles:
    - {name: analyst, datasets: "*"}
    - {name: partner, datasets: [orders], row_filters: {orders: "tenant_id = :tenant"}}
  keys_file: keys.yaml
keysSecret: {name: warehouse-mcp-keys}
saltSecret: {name: warehouse-mcp}
secretEnv:
  WAREHOUSE_MCP_MYSQL_DSN: {name: warehouse-mcp, key: mysql-dsn}

networkPolicy:
  enabled: true
  ingressFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}
  egress:
    - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: databases}}}]
      ports: [{port: 3306}]
