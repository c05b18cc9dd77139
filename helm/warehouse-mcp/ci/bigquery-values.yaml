# BigQuery on GKE. The pods act as a Google service account through Workload Identity, so there is no key file.
image: {repository: warehouse-mcp, tag: dev}
config: |
  connection: {kind: bigquery, project: example-project, maximum_bytes_billed: 1000000000}
  datasets:
    - {name: orders, table: sales.orders, columns: [id, amount, {name: email, pii: true}]}
  roles:
    - {name: analyst, datasets: "*"}
  keys_file: keys.yaml
  limits: {bytes_per_day: 50000000000}
  server: {redis_url_env: WAREHOUSE_MCP_REDIS_URL}
keysSecret: {name: warehouse-mcp-keys}
saltSecret: {name: warehouse-mcp}
secretEnv:
  WAREHOUSE_MCP_REDIS_URL: {name: warehouse-mcp, key: redis-url}
serviceAccount:
  annotations:
    iam.gke.io/gcp-service-account: warehouse-mcp@example-project.iam.gserviceaccount.com
