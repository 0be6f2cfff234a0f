#!/usr/bin/env bash
# Installs cortex into empty prefixes as the README says: packed from this checkout, and from a git URL.
# Each copy is made read-only, and then plays the demo, with its MCP server and research job, and is driven by acpx.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
MAX_MB=50

# The files as they are now, committed or not.
mkdir "$work/repository"
git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -c | tar -x -C "$work/repository"
git -C "$work/repository" init -q
git -C "$work/repository" add -A
git -C "$work/repository" -c user.name=cortex -c user.email=cortex@example.invalid commit -qm "Install this"

for source in . "git+file://$work/repository"; do
  prefix=$(mktemp -d -p "$work")
  npm install --silent --global --prefix "$prefix" "$work/$(npm pack --silent --pack-destination "$work" "$source")"
  chmod -R a-w "$prefix"
  touch "$work/installed"

  node .build/demo.js "$prefix/bin/cortex-acp" >"$work/demo.txt"
  for proof in "It now prints: Hello" "It greets the world" "No otter is" "ends with an exclamation mark"; do
    grep -q "$proof" "$work/demo.txt" || { cat "$work/demo.txt"; echo "The demo lacks: $proof"; exit 1; }
  done
  CORTEX_INSTALLED_BIN="$prefix/bin" npm run -s jest -- --testPathPatterns interop/acpx

  # The superuser can write anywhere, so look at what was written as well.
  [ -z "$(find "$prefix" -newer "$work/installed")" ] || { echo "cortex wrote into its own installation"; exit 1; }
  megabytes=$(du -sm "$prefix" | cut -f1)
  echo "Installed from $source: $megabytes MB"
  [ "$megabytes" -lt $MAX_MB ]
done
