#!/bin/sh
# The MariaDB image runs this once, on a new database, over its local socket. It makes the demo's tables and the
# SELECT-only login warehouse_reader. The output would be that login's connection string.
ADMIN_DSN="root:$MARIADB_ROOT_PASSWORD@unix(${MYSQL_UNIX_PORT:-/run/mysqld/mysqld.sock})/$MARIADB_DATABASE" \
  load-demo -mysql-dsn-env ADMIN_DSN >/dev/null
