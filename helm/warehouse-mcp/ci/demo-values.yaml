# The built-in demo, which needs no warehouse.
image: {repository: warehouse-mcp, tag: dev}
replicaCount: 1
config: |
  extends: demo:wikipedia
  roles:
    - {name: analyst, datasets: "*", api_key_env: WAREHOUSE_MCP_KEY_ANALYST}
saltSecret: {name: warehouse-mcp}
secretEnv:
  WAREHOUSE_MCP_KEY_ANALYST: {name: warehouse-mcp, key: analyst-key}
# The most that its four DuckDB processes may take. It needs far less.
resources:
  limits: {memory: 8704Mi}
