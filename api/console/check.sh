#!/usr/bin/env bash
# Lints, type-checks and builds the console, and fails if dist/ was not what the source builds. It needs npm.
set -euo pipefail
cd "$(dirname "$0")/web"

npm ci --silent --no-audit --no-fund --ignore-scripts --prefer-offline
PATH=$PWD/node_modules/.bin:$PATH
biome ci --error-on-warnings --config-path biome.json . ../../../test/console
tsc
node build.js

if ! git diff --quiet -- ../dist || [ -n "$(git ls-files --others -- ../dist)" ]; then
  echo "api/console/dist was out of date, and has been built again: add it to your commit." >&2
  exit 1
fi
