# The demo with MariaDB in place of Postgres: `docker compose -f docker-compose.yml -f deploy/compose/mariadb.yml up`.
# Its paths start at the first file's folder.
#
# DEMO ONLY. Every password in this file is public.
services:
  gateway:
    command:
      - --config=/etc/warehouse-mcp/config-mariadb.yaml
      - --transport=http
      - --host=0.0.0.0
      - --port=8000
      - --metrics-port=9090
    environment:
      WAREHOUSE_MCP_POSTGRES_DSN: !reset null
      WAREHOUSE_MCP_MYSQL_DSN: mysql://warehouse_reader:demo-only-reader@mariadb:3306/demo
    depends_on: !override
      mariadb: {condition: service_healthy}
      redis: {condition: service_healthy}

  postgres: !reset null

  mariadb:
    build: {context: ., target: demo-mariadb}
    environment:
      MARIADB_DATABASE: demo
      MARIADB_ROOT_PASSWORD: demo-only-admin
      WAREHOUSE_MCP_READER_PASSWORD: demo-only-reader
    healthcheck:
      # Over TCP, which opens only once the demo is loaded.
      test: [CMD, healthcheck.sh, --connect, --innodb_initialized]
      interval: 2s
      retries: 90
