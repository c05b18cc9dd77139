# The built-in demo, which needs no warehouse.
image: {repository: warehouse-mcp, tag: dev}
replicaCount: 1
config: |
  extends: demo:wikipedia
  connection: {kind: duckdb, path: "demo:wikipedia", max_connections: 2, memory_limit_mb: 256}
  roles:
    - {name: analyst, datasets: "*", api_key_env: WAREHOUSE_MCP_KEY_ANALYST}
saltSecret: {name: warehouse-mcp}
secretEnv:
  WAREHOUSE_MCP_KEY_ANALYST: {name: warehouse-mcp, key: analyst-key}
