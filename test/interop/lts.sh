#!/usr/bin/env bash
# Runs `npm test` on the newest long-term release of Node, which it takes from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/../.."
LTS=26
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/cortex-node-$LTS
[ -x "$prefix/bin/node" ] || micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "nodejs=$LTS"
PATH=$prefix/bin:$PATH
node --version
npm test
