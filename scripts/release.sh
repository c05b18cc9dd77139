#!/usr/bin/env bash
# Builds a release's archives and their checksums, then runs the demo from one. docs/contributing.md has the steps.
#
#   scripts/release.sh [VERSION [FOLDER]]    by default what `git describe` says, into dist/
#
# DuckDB and SQLite need cgo, so one run builds for one platform: this machine's, unless GOARCH, CC and CXX name another.
set -euo pipefail

fail() {
  echo "release: $*" >&2
  exit 1
}

sha256() { if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi; }

# Runs the demo with none of this shell's settings, and asks it the query that it prints.
run_demo() {
  env -i "$1" --demo --transport http --port 0 >demo.log 2>&1 &
  demo=$!
  local deadline=$((SECONDS + 120)) answer
  until grep -q 'claude mcp add' demo.log 2>/dev/null; do
    kill -0 "$demo" 2>/dev/null && ((SECONDS < deadline)) || fail "the demo did not start: $(cat demo.log)"
    sleep 0.2
  done
  answer=$(env -i PATH="$PATH" sh -c "$(grep '^  curl ' demo.log) --max-time 60")
  [[ $answer == *'"row_count":2'* ]] || fail "the demo answered: $answer"
  kill "$demo"
  wait "$demo" || fail "the demo did not stop cleanly: $(cat demo.log)"
  demo=
}

[[ $# -le 2 && ${1:-} != -* ]] || fail "usage: scripts/release.sh [VERSION [FOLDER]]"
root=$(cd "$(dirname "$0")/.." && pwd)
out=${2:-$root/dist}
[[ $out == /* ]] || out=$PWD/$out
cd "$root"
for program in git go curl tar; do
  command -v "$program" >/dev/null || fail "$program is not installed"
done

commit=$(scripts/commit.sh) || fail "a release is built from a git checkout"
version=${1:-$(git describe --tags --always)}
[[ $version =~ ^[0-9A-Za-z][0-9A-Za-z.+-]*$ ]] || fail "the version is \"$version\"; give letters, digits and .+-, such as v1.2.0"
if tagged=$(git rev-parse --quiet --verify "refs/tags/$version^{commit}") && [[ $tagged != "${commit%+modified}" ]]; then
  fail "the tag $version is another commit; check it out, or give a new version"
fi
name=warehouse-mcp_$version
if [[ $commit == *+modified ]]; then
  echo "release: the source has changes that are not committed, so the archive is marked as modified" >&2
  name+=-modified
fi
platform=$(go env GOOS)_$(go env GOARCH)
[[ $platform =~ ^(linux|darwin)_(amd64|arm64)$ ]] || fail "$platform is not supported; only Linux and macOS, on amd64 and arm64, are"

# A database that cannot be reached is told of, and stops nothing.
scripts/vulncheck.sh || [[ $? == 2 ]] || fail "govulncheck did not pass; update Go or the modules that it names"

mkdir -p "$out"
work=$(mktemp -d) demo=
trap '[[ -z $demo ]] || kill "$demo" 2>/dev/null || true; rm -rf "$work"' EXIT

echo "Building $version for $platform"
# -trimpath keeps this machine's paths out of the binary. It comes first, so that GOFLAGS can turn it off.
GOFLAGS="-trimpath $(go env GOFLAGS)" CGO_ENABLED=1 go build -buildvcs=false -o "$work/warehouse-mcp" \
  -ldflags="-s -w -X warehouse-mcp/pkg/cli.linkedVersion=$version -X warehouse-mcp/pkg/cli.linkedCommit=$commit" ./cmd/warehouse-mcp

# git packs only what is committed, so no key or data file that lies in the checkout is released.
pack() { git -c tar.umask=022 archive --prefix="$1/" --output="$work/$1.tar.gz" "${@:2}"; }
pack "${name}_$platform" --add-file="$work/warehouse-mcp" HEAD README.md api config deploy docs helm
[[ $commit == *+modified ]] || pack "${name}_source" HEAD

if [[ $platform == "$(go env GOHOSTOS)_$(go env GOHOSTARCH)" ]]; then
  mkdir "$work/unpacked"
  cd "$work/unpacked"
  tar -xzf "../${name}_$platform.tar.gz"
  program=$PWD/${name}_$platform/warehouse-mcp
  reported=$("$program" --version)
  [[ $reported == *"$version (commit ${commit%+modified}"* ]] || fail "the binary calls itself: $reported"
  run_demo "$program"
  echo "The demo ran from the archive: $reported"
else
  echo "release: the demo was not run, since this machine cannot run $platform" >&2
fi

# The list takes in the archives that runs for other platforms have left in the folder.
mv "$work"/*.tar.gz "$out"
cd "$out"
sha256 "$name"_*.tar.gz | tee "${name}_checksums.txt"
echo "They are in $out"
