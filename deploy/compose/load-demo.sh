#!/bin/sh
# The Postgres image runs this once, on a new database, over its local socket. It makes the demo's tables and the
# SELECT-only login warehouse_reader. The output would be that login's connection string.
ADMIN_DSN="user=$POSTGRES_USER dbname=$POSTGRES_DB" load-demo -postgres-dsn-env ADMIN_DSN >/dev/null
