# The configuration of mariadb.yml: the demo's policy over its copy in MariaDB.
extends: demo:wikipedia
connection: {kind: mysql, dsn_env: WAREHOUSE_MCP_MYSQL_DSN}
server: {redis_url_env: WAREHOUSE_MCP_REDIS_URL}
