#!/usr/bin/env bash
# The chaos run: bash test/chaos/run.sh [FAULTS [SEED]]. Without a seed it takes a new one.
set -euo pipefail
cd "$(dirname "$0")/../.."

node config/build.js
npx esbuild test/chaos/main.ts --bundle --platform=node --format=esm --packages=external --outfile=.build/chaos.js --log-level=warning
exec node .build/chaos.js "$@"
