# The demo's policy over a copy of its data in MySQL or MariaDB. To load the copy into a database that exists:
#
#   export ADMIN_DSN=mysql://root:PASSWORD@localhost:3306/demo
#   export WAREHOUSE_MCP_MYSQL_DSN=$(go run ./scripts/load-demo -mysql-dsn-env ADMIN_DSN)
extends: demo:wikipedia
connection: {kind: mysql, dsn_env: WAREHOUSE_MCP_MYSQL_DSN}
