#!/usr/bin/env bash
# Writes duckdb-licenses.txt. DuckDB's Go module holds compiled libraries, without the licences of what they bundle.
#
#   cmd/package/duckdb-licenses.sh SOURCE    (DuckDB's source tree, at the version that go.mod names)
set -euo pipefail
export LC_ALL=C
source=$(realpath "${1:?usage: duckdb-licenses.sh SOURCE}")
cd "$(dirname "$0")"
version=$(go list -m -f '{{.Version}}' go.duckdb.org/libduckdb/linux-amd64)
exec >duckdb-licenses.txt
cd "$source"

echo "Module version: $version"
find LICENSE src extension third_party -type f \( -name 'LICENSE*' -o -name 'NOTICE*' \) ! -path 'third_party/catch/*' | sort | while read -r file; do
  printf '\n---------------- duckdb/%s\n\n' "$file"
  tr -d '\r' <"$file"
done

# These have their notices in comments.
excerpt() {
  printf '\n---------------- duckdb/%s\n\n' "$1"
  sed -n "$2" "$1" | grep .
}
excerpt extension/tpcds/dsdgen/dsdgen-c/w_store.cpp '1,/\*\//p'
excerpt src/common/checksum.cpp '/MIT License/,/LICENSE/p'
excerpt src/include/duckdb/execution/merge_sort_tree.hpp '/MIT License/,/^\/\/ SOFTWARE/p'
