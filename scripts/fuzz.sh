#!/usr/bin/env bash
# Runs each fuzz target in turn.
#
#   scripts/fuzz.sh [TIME [PATTERN [FLAG…]]]
#
# TIME is for each target, 10m by default. PATTERN picks targets by package or
# name, and the flags go to go test. A failing input is saved under the
# package's testdata/fuzz, where go test replays it from then on.
set -euo pipefail
cd "$(dirname "$0")/.."

time=${1:-10m}
pattern=${2:-.}
shift $(($# < 2 ? $# : 2))

targets=$(grep -rEo --include='*_test.go' '^func Fuzz[A-Za-z0-9_]*' pkg | sed -E 's|/[^/]*:func | |' | sort)
if ! targets=$(grep -E -- "$pattern" <<<"$targets"); then
  echo "no fuzz target matches $pattern" >&2
  exit 2
fi

status=0
while read -r package target; do
  printf '\n== %s %s\n' "$package" "$target"
  # By default a minute goes into shrinking each input that finds new code.
  go test "./$package" -run '^$' -fuzz "^$target\$" -fuzztime "$time" -fuzzminimizetime 50x "$@" </dev/null || status=1
done <<<"$targets"
exit $status
