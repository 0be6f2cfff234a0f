#!/usr/bin/env bash
# npm run bench -- [PART...] [OPTION...]: runs these parts, or all. The options are for the part `peers`.
set -euo pipefail
cd "$(dirname "$0")/../.."
all=(peers wide scale chain mcp terminal research research-recall)

parts=()
while [ $# -gt 0 ] && [[ $1 != -* ]]; do
  [[ " ${all[*]} " == *" $1 "* ]] || { echo "There is no part $1. The parts are: ${all[*]}" >&2; exit 2; }
  parts+=("$1")
  shift
done
[ ${#parts[@]} -gt 0 ] || parts=("${all[@]}")

node config/build.js
for part in "${parts[@]}"; do
  printf '\n## %s\n\n' "$part"
  if [ "$part" = peers ]; then
    node test/bench/peers/run.js "$@"
  else
    [[ $part != research* ]] || bash test/research/corpus.sh
    npx esbuild "test/bench/$part.ts" --bundle --platform=node --format=esm --packages=external \
      --outfile=".build/bench-$part.js" --log-level=warning
    node ".build/bench-$part.js"
  fi
done
