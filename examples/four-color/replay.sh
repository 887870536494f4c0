#!/bin/sh
# Usage: replay.sh DIR [N]. Makes a repository in DIR from the first N commits of the history.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
git init -q "$1"
cp "$here/claims.toml" "$1"
git -C "$1" add claims.toml
for number in $(seq "${2:-$(($(grep -c '^---$' "$here/history.commits") + 1))}"); do
    awk -v wanted="$number" '/^---$/ { passed++; next } passed + 1 == wanted' "$here/history.commits" |
        git -C "$1" commit -q --allow-empty -F -
done
