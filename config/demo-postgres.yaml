# The demo's policy over a copy of its data in Postgres. To load the copy:
#
#   export ADMIN_DSN=postgres://postgres@localhost/postgres
#   export WAREHOUSE_MCP_POSTGRES_DSN=$(go run ./scripts/load-demo -postgres-dsn-env ADMIN_DSN)
extends: demo:wikipedia
connection: {kind: postgres, dsn_env: WAREHOUSE_MCP_POSTGRES_DSN}
