#!/usr/bin/env bash
# Runs research-recall.ts or research-speed.ts over Git's manual and a PDF, which it takes from Debian's packages.
set -euo pipefail
cd "$(dirname "$0")/../.."
name="research-${1:?Give recall or speed}"

corpus="$PWD/.build/research-corpus"
if [ ! -d "$corpus" ]; then
  work="$(mktemp -d)"
  trap 'rm -rf "$work"' EXIT
  (
    cd "$work"
    apt-get download -qq git-doc shared-mime-info || { apt-get update -qq && apt-get download -qq git-doc shared-mime-info; }
    for package in *.deb; do dpkg-deb -x "$package" .; done
    mkdir corpus
    # The text files beside the HTML are the same manual again.
    (cd usr/share/doc/git-doc && find . -type f -name '*.html' -exec cp --parents -t "$work/corpus" {} +)
    cp usr/share/doc/shared-mime-info/shared-mime-info-spec.pdf corpus
  )
  mkdir -p .build
  mv "$work/corpus" "$corpus"
fi

node config/build.js
npx esbuild "test/bench/$name.ts" --bundle --platform=node --format=esm --packages=external --outdir=.build --log-level=warning
node ".build/$name.js"
