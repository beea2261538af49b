#!/usr/bin/env bash
# Runs the tests that need Python or a server: those in files with the build tag interop.
# Arguments go to `go test`. It needs python3, npm, Java 17, Maven and micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=test/tools.sh
source test/tools.sh

tagged=$(git grep --untracked -l '^//go:build interop' -- '*_test.go' ':!bench')
packages=$(xargs -n 1 dirname <<<"$tagged" | sort -u | sed 's|^|./|')
tests=$(xargs sed -n 's/^func \(Test[A-Za-z0-9_]*\)(t .*/\1/p' <<<"$tagged" | paste -s -d '|' -)
xargs go test -count=1 -tags interop -timeout 20m -run "^($tests)\$" "$@" <<<"$packages"
