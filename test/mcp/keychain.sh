#!/usr/bin/env bash
# Runs keychain.secret-service.ts against GNOME Keyring, on a session bus of its own. For Debian and its kin.
set -euo pipefail
cd "$(dirname "$0")/../.."

if ! command -v gnome-keyring-daemon dbus-run-session secret-tool | grep -c . | grep -qx 3; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends gnome-keyring dbus libsecret-tools
fi

node config/build.js
# The bus starts nothing by itself, so the only keychain on it is the one that a test started, in that test's home.
dbus-run-session --config-file test/mcp/keychain-bus.conf -- \
  npm run -s jest -- --selectProjects=secret-service
