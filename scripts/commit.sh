#!/bin/sh
# Prints the checkout's commit, with "+modified" if the program's source differs from it. Go's own stamp would call
# Docker's context modified, since that holds only some of the files.
set -eu
cd "$(dirname "$0")/.."

commit=$(git rev-parse --verify HEAD)
changes=$(git status --porcelain --untracked-files=normal -- go.mod go.sum cmd pkg ':!*_test.go' ':!*/testdata/*')
echo "$commit${changes:++modified}"
