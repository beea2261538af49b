#!/usr/bin/env bash
# Runs the race detector where goroutines share state: in some packages' tests, and in real nodes under faults.
set -euo pipefail
cd "$(dirname "$0")/.."

# The suites build their node with these flags too.
export GOFLAGS="${GOFLAGS:-} -race -tags=nocloud"

# A node that finds a race goes on serving, and its test may pass, so every process reports into a file.
reports=$(mktemp -d)
trap 'rm -r "$reports"' EXIT
export GORACE="log_path=$reports/race atexit_sleep_ms=0"

status=0
# The detector enlarges the heap, which one test weighs, and makes entries of many megabytes too slow for two others.
go test -count=1 -skip '^Test(StalledStreamsHoldLittle|AnyNodeTakesWritesAndBarriers|SlowFollowerLeavesItsBacklogOnDisk)$' \
  ./raft ./changefeed ./docstore ./docstore/find ./analytical ./lake/internal/cache ./query/activity \
  ./api/feed ./api/client ./api/rpc || status=1
go test -count=1 -run '^(TestPromisesHoldUnderFaults|TestCopiesComeAndGoUnderQueriesAndWrites)$/^3_' ./test/cluster ./query || status=1

for report in "$reports"/*; do
  [ ! -e "$report" ] || { cat "$report" && status=1; }
done
exit "$status"
