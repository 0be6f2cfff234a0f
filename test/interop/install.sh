#!/usr/bin/env bash
# Installs the packed package into an empty prefix, as a user would, and lets acpx drive that copy.
set -euo pipefail
cd "$(dirname "$0")/../.."
prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT

npm pack --silent --pack-destination "$prefix" >/dev/null
npm install --silent --global --prefix "$prefix" "$prefix"/*.tgz
HOME="$prefix" "$prefix/bin/cortex-acp" --version
CORTEX_INSTALLED_BIN="$prefix/bin" npm run -s jest -- test/interop/acpx.test.ts
