#!/usr/bin/env bash
# Installs the five agents that cortex is measured against into the given folder. Needs micromamba.
set -euo pipefail
peers="${1:?Give a folder outside the repository}"

npm install --prefix "$peers/opencode" opencode-ai@1.19.5
npm install --prefix "$peers/codex" @zed-industries/codex-acp@0.16.0
npm install --prefix "$peers/qwen" @qwen-code/qwen-code@0.24.4
npm install --prefix "$peers/claude" @agentclientprotocol/claude-agent-acp@0.117.1
npm install --prefix "$peers/gemini" @google/gemini-cli@0.72.0
# Qwen Code and Claude need Node 22 or later.
micromamba create -y -p "$peers/node" -c conda-forge nodejs=24
