#!/usr/bin/env bash
# Runs the benchmarks of integration/bench. docs/reference/performance.md explains them.
#
#   scripts/bench.sh [PATTERN [FLAG…]]          the speed benchmarks, or those that match
#   scripts/bench.sh --against COMMIT [FLAG…]   this checkout beside a build of COMMIT
#   WAREHOUSE_MCP_TEST_BASELINE=BINARY scripts/bench.sh --against [FLAG…]
#
# The flags go to go test: -workload-time 20s, -turn 50ms, -tpch-scale 0.1, or -bench AgainstBaseline/calls for a part.
# Needs Linux on x86-64, npm, and the server programs of PostgreSQL, MariaDB and MySQL. Everything stays on loopback.
set -euo pipefail
cd "$(dirname "$0")/.."

bench() { go test ./integration/bench -run '^$' -benchtime 1x -timeout 1h -bench "$@"; }

if [ "${1:-}" = --against ]; then
  shift
  built=$(mktemp -d)
  trap 'rm -rf "$built"' EXIT
  if [ $# -gt 0 ] && [[ $1 != -* ]]; then
    mkdir "$built/source"
    git archive "$1" | tar -x -C "$built/source"
    shift
    WAREHOUSE_MCP_TEST_BASELINE=$built/baseline
    go build -C "$built/source" -o "$WAREHOUSE_MCP_TEST_BASELINE" ./cmd/warehouse-mcp
  fi
  WAREHOUSE_MCP_TEST_BASELINE=$(realpath -e "${WAREHOUSE_MCP_TEST_BASELINE:?give a commit, or name a binary in this variable}")
  export WAREHOUSE_MCP_TEST_BASELINE
  if [ -z "${WAREHOUSE_MCP_TEST_BINARY:-}" ]; then
    export WAREHOUSE_MCP_TEST_BINARY=$built/current
    go build -o "$WAREHOUSE_MCP_TEST_BINARY" ./cmd/warehouse-mcp
  fi
  bench AgainstBaseline "$@"
  exit
fi

peer=${XDG_CACHE_HOME:-$HOME/.cache}/warehouse-mcp-bench
export WAREHOUSE_MCP_BENCH_TOOLBOX=$peer/node_modules/@toolbox-sdk/server-linux-x64/bin/toolbox
if [ ! -x "$WAREHOUSE_MCP_BENCH_TOOLBOX" ]; then
  npm install --prefix "$peer" --no-audit --no-fund @toolbox-sdk/server-linux-x64@1.12.0
  chmod +x "$WAREHOUSE_MCP_BENCH_TOOLBOX"
fi
bench "${@:-Speed}"
