#!/usr/bin/env bash
# Prints the licences of everything that is linked into a Go command, and fails if a module has none.
#
#   cmd/package/licenses.sh ./cmd/freshet
set -euo pipefail
export LC_ALL=C
here=$(dirname "$0")

section() {
  printf '\n================================================================================\n%s\n\n' "$1"
  cat "$2"
}

notices_in() { find "$1" -maxdepth 1 -type f -regextype egrep -iregex ".*/($2)([-.][^/]*)?" ! -name '*.go' | sort; }

# DuckDB's libraries hold the TPC-H and TPC-DS generators, whose licence asks for this line at the top.
echo "THE TPC SOFTWARE IS AVAILABLE WITHOUT CHARGE FROM TPC."
printf '\nFreshet includes the following software, under the terms given.\n'
section "Go $(go env GOVERSION)" "$(go env GOROOT)/LICENSE"

packages=$(go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}|{{.Version}}|{{.Dir}}|{{$.Dir}}{{end}}{{end}}' "$1")
# A module may keep further licences beside its packages, or above them, for code that it has copied.
folders=$(awk -F '|' -v OFS='|' '{ do print; while ($4 != $3 && sub("/[^/]*$", "", $4)) }' <<<"$packages" | sort -u)
while IFS='|' read -r module version root folder; do
  if [[ $folder == "$root" && -z $(notices_in "$root" 'licen[cs]e|copying|unlicense') ]]; then
    echo "$module $version has no licence file, and so cannot be shipped." >&2
    exit 1
  fi
  notices_in "$folder" 'licen[cs]e|copying|unlicense|notice|patents' | while read -r file; do
    section "$module $version: ${file#"$root"/}" "$file"
  done
  if [[ $module == go.duckdb.org/libduckdb/* ]] && ! grep -qxF "Module version: $version" "$here/duckdb-licenses.txt"; then
    echo "duckdb-licenses.txt is not that of $module $version: renew it with $here/duckdb-licenses.sh." >&2
    exit 1
  fi
done <<<"$folders"

section "The libraries within DuckDB" "$here/duckdb-licenses.txt"
section "The Unicode and CLDR data within DuckDB's collations" "$here/unicode-license.txt"
section "The libraries within the console" "$here/../../api/console/dist/licenses.txt"
