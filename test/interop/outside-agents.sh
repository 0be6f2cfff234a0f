#!/usr/bin/env bash
# outside-agents.sh [PEERS [AGENT...]]: the chain in front of real agents, on a scripted model and with no network.
# PEERS is a folder that test/bench/peers/install.sh has filled. Without it, two agents are installed for this run.
set -euo pipefail
peers=${1:+$(cd "$1" && pwd)}
agents=("${@:2}")
[ ${#agents[@]} -gt 0 ] || agents=(opencode codex)
cd "$(dirname "$0")/../.."

if [ -z "$peers" ]; then
  peers=$(mktemp -d)
  trap 'rm -rf "$peers"' EXIT
  npm install --silent --prefix "$peers/opencode" opencode-ai@1.19.5
  npm install --silent --prefix "$peers/codex" @zed-industries/codex-acp@0.16.0
fi
node config/build.js
node test/interop/outside-agents.js "$peers" "${agents[@]}"
