#!/usr/bin/env bash
# Runs three Freshet nodes on this machine until Ctrl-C. Running it again on the same folder resumes the cluster.
#
#   run.sh DIR
#
# FRESHET is the command (default: freshet). The nodes listen on CLUSTER_HOST (default: 127.0.0.1), at ports 8081 to 8083,
# 8181 to 8183 and 8281 to 8283.
set -euo pipefail

mkdir -p "${1:?usage: run.sh DIR}"
dir=$(cd "$1" && pwd)
freshet=${FRESHET:-freshet}
host=${CLUSTER_HOST:-127.0.0.1}

[[ -s $dir/key ]] || (umask 077 && head -c 64 /dev/urandom | base64 | tr -d '\n' >"$dir/key")
FRESHET_KEY=$(<"$dir/key")
export FRESHET_KEY

pids=()
stop() {
  for pid in ${pids[@]+"${pids[@]}"}; do
    kill "$pid" 2>/dev/null || continue
    wait "$pid" || true
  done
}
trap stop EXIT
trap 'exit 0' INT TERM

url() { echo "http://$host:8${1}81"; }

start() {
  local n=$1
  shift
  "$freshet" serve --data "$dir/node$n" --http "$host:8${n}81" --grpc "$host:8${n}82" --raft "$host:8${n}83" --pg "$host:8${n}84" "$@" \
    >>"$dir/node$n.log" 2>&1 &
  pids+=($!)
}

# A restart needs a majority, so all nodes start before any is waited for.
start 0 --lake "$dir/lake"
start 1 --join "$(url 0)"
start 2 --join "$(url 0)"

until [[ ${ready:-0} == 3 ]]; do
  sleep 0.2
  ready=0
  for n in 0 1 2; do
    if ! kill -0 "${pids[n]}" 2>/dev/null; then
      tail -n 5 "$dir/node$n.log" >&2
      exit 1
    fi
    if curl --silent --fail --noproxy '*' --output /dev/null "$(url $n)/healthz"; then ready=$((ready + 1)); fi
  done
done

FRESHET_URL=$(url 0) "$freshet" cluster || true
printf '\nThree nodes are ready, as processes %s. In another terminal:\n\n' "${pids[*]}"
# shellcheck disable=SC2016 # the reader's shell expands it
printf '  export FRESHET_URL=%s FRESHET_KEY=$(cat %q)\n' "$(url 0)" "$dir/key"
wait
