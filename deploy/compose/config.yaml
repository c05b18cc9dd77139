# The configuration of docker-compose.yml: the demo's policy over its copy in Postgres.
extends: demo:wikipedia
connection: {kind: postgres, dsn_env: WAREHOUSE_MCP_POSTGRES_DSN}
server: {redis_url_env: WAREHOUSE_MCP_REDIS_URL}
