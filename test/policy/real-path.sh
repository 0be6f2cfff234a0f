#!/usr/bin/env bash
# Checks the administrator's file at its real path, with no preload. /etc is replaced only in a private mount namespace.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [ "${1:-}" != inside ]; then
  if ! unshare --map-root-user --mount true 2>/dev/null; then
    echo "SKIPPED: this system gives no private mount namespace, so the real path of the managed file is not checked."
    exit 0
  fi
  node config/build.js
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  unshare --map-root-user --mount bash test/policy/real-path.sh inside "$scratch" "$(node -p process.execPath)"
  exit
fi

scratch=$2 node=$3
mkdir -p "$scratch/etc/cortex" "$scratch/home"
mount --bind "$scratch/etc" /etc
# Written through the scratch folder, so that nothing can reach the machine's own /etc.
policy=$scratch/etc/cortex/managed-settings.json

serve() {
  env -i HOME="$scratch/home" CORTEX_HOME="$scratch/home" SNOWFLAKE_HOME="$scratch/home" XDG_CONFIG_HOME="$scratch/home" \
    "$node" dist/cortex.cjs acp serve "$@" </dev/null 2>&1
}
refuses() {
  local words=$1 said
  shift
  if said=$(serve "$@") || [[ $said != *"$words"* ]]; then
    echo "Expected a refusal with \"$words\", and got: $said"
    exit 1
  fi
}

serve --bypass
echo '{"version": "1.0", "permissions": {"dangerouslyAllowAll": true}}' >"$scratch/home/managed-settings.json"
echo '{"version": "1.0"}' >"$policy"
serve
refuses "(/etc/cortex/managed-settings.json) does not allow bypass" --bypass
echo '{"version": ' >"$policy"
refuses "/etc/cortex/managed-settings.json, line 2"
rm "$policy"
ln -s nowhere "$policy"
refuses "corrects the policy"
echo "The policy holds at its real path."
