# The demo's policy over a copy of its data in SQLite. To write the copy:
#
#   export WAREHOUSE_MCP_SQLITE_FILE=$PWD/wikipedia.sqlite
#   go run ./scripts/load-demo -sqlite "$WAREHOUSE_MCP_SQLITE_FILE"
extends: demo:wikipedia
connection: {kind: sqlite, path: "${WAREHOUSE_MCP_SQLITE_FILE:-../wikipedia.sqlite}"}
