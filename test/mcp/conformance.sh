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

# Features that cortex does not have. docs/mcp.md gives the reasons.
gaps=" auth/basic-cimd auth/client-credentials-jwt auth/client-credentials-basic auth/cross-app-access-complete-flow "

# One at a time, since one measures a delay. Not with --expected-failures, which can pass a client that did nothing.
status=0
for scenario in $scenarios; do
  [[ $gaps == *" $scenario "* ]] && expected=failed || expected=passed
  output=$(conformance client --scenario "$scenario" --command "node .build/conformance-client.js" 2>&1) &&
    outcome=passed || outcome=failed
  if [ $outcome = $expected ]; then
    echo "${outcome/failed/gap   } $scenario"
  else
    printf '%s\nUNEXPECTED: %s %s\n' "$output" "$scenario" $outcome
    status=1
  fi
done
exit $status
