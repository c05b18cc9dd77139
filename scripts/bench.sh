#!/usr/bin/env bash
# Runs the speed benchmarks, or those that match $1. docs/reference/performance.md explains them.
# Needs Linux on x86-64, npm and PostgreSQL's server programs. Everything stays on loopback.
set -euo pipefail
cd "$(dirname "$0")/.."

peer=${XDG_CACHE_HOME:-$HOME/.cache}/warehouse-mcp-bench
export WAREHOUSE_MCP_BENCH_TOOLBOX=$peer/node_modules/@toolbox-sdk/server-linux-x64/bin/toolbox
if [ ! -x "$WAREHOUSE_MCP_BENCH_TOOLBOX" ]; then
  npm install --prefix "$peer" --no-audit --no-fund @toolbox-sdk/server-linux-x64@1.12.0
  chmod +x "$WAREHOUSE_MCP_BENCH_TOOLBOX"
fi
go test ./integration -run '^$' -bench "${1:-Speed}" -benchtime 1x -timeout 1h
