#!/usr/bin/env bash
# Unpacks Git's manual and a PDF from Debian's packages into .build/research-corpus, unless they are there.
set -euo pipefail
cd "$(dirname "$0")/../.."
corpus="$PWD/.build/research-corpus"
[ ! -d "$corpus" ] || exit 0

mkdir -p .build
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
cd "$work"
apt-get download -qq git-doc shared-mime-info || { apt-get update -qq && apt-get download -qq git-doc shared-mime-info; }
for package in *.deb; do dpkg-deb -x "$package" .; done
mkdir corpus
# The text files beside the HTML are the same manual again.
(cd usr/share/doc/git-doc && find . -type f -name '*.html' -exec cp --parents -t "$work/corpus" {} +)
cp usr/share/doc/shared-mime-info/shared-mime-info-spec.pdf corpus
mv corpus "$corpus"
