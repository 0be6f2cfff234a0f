#!/usr/bin/env bash
# Runs both dialects against a real llama-server, on a model with random weights that is made on the spot.
# Needs micromamba, or LLAMA_ENV naming a folder whose bin/ has llama-server and a Python with gguf.
set -euo pipefail
cd "$(dirname "$0")/../../.."
export LLAMA_ENV=${LLAMA_ENV:-${XDG_CACHE_HOME:-$HOME/.cache}/cortex-llama}
if [ ! -x "$LLAMA_ENV/bin/llama-server" ]; then
  micromamba create --yes --quiet --prefix "$LLAMA_ENV" --channel conda-forge 'llama.cpp=*=cpu*' gguf
fi
npm run -s build
"$LLAMA_ENV/bin/python" test/interop/llama/noise_model.py .build/noise.gguf
npm run -s jest -- --selectProjects=llama
