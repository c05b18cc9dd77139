#!/usr/bin/env bash
# Runs govulncheck on the gateway. Exits with 1 if the gateway calls vulnerable code, and with 2 if the database cannot be reached.
#
#   [VULNDB=URL-OR-FOLDER] scripts/vulncheck.sh
set -euo pipefail

database=${VULNDB:-https://vuln.go.dev}
if [[ -d $database ]]; then
  database=file://$(cd "$database" && pwd)
elif ! curl --fail --silent --location --max-time 20 --output /dev/null "$database/index/db.json"; then
  echo "govulncheck was not run, since its database at $database cannot be reached; VULNDB can name a copy" >&2
  exit 2
fi
cd "$(dirname "$0")/.."
go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 -db "$database" ./cmd/... || exit 1
