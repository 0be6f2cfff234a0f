#!/usr/bin/env bash
# Runs every client scenario of @modelcontextprotocol/conformance against the built cortex, or only those named.
# The suite needs Node 22, which this takes from conda-forge where `node` is older. cortex stays on `node`.
set -euo pipefail
cd "$(dirname "$0")/../.."

suite_node=node
if [ "$(node -p 'parseInt(process.versions.node)')" -lt 22 ]; then
  prefix=${XDG_CACHE_HOME:-$HOME/.cache}/cortex-conformance
  suite_node=$prefix/bin/node
  [ -x "$suite_node" ] || micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge 'nodejs>=22'
fi
conformance() { "$suite_node" node_modules/@modelcontextprotocol/conformance/dist/index.js "$@"; }

node config/build.js
scenarios=${*:-$(conformance list --client | awk '$1 == "-" { print $2 }')}
[ -n "$scenarios" ]

# One at a time: one scenario measures a delay, and another needs the fixed port for its login.
status=0
for scenario in $scenarios; do
  if output=$(conformance client --scenario "$scenario" --command "node .build/conformance-client.js" \
    --expected-failures test/mcp/conformance-gaps.yml 2>&1); then
    grep -qx "  - $scenario" test/mcp/conformance-gaps.yml && echo "known gap  $scenario" || echo "passed     $scenario"
  else
    printf '%s\nFAILED     %s\n' "$output" "$scenario"
    status=1
  fi
done
exit $status
