#!/bin/sh
# Walks the research loop on a scratch copy of the example graph.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$(dirname "$0")/tours" "$scratch"
cd "$scratch/tours"

step() {
    printf '\n$ %s\n' "$1"
    eval "$1"
}

step 'knoten frontier'
step 'knoten query "try other starting stops" --limit 2'
step 'knoten gates'
step 'knoten commit hyp-edge-start --type hypothesis --status open --title "Starting from the most remote stop gives a shorter greedy tour"'
step 'python attachments/source-testbed/tours.py edge-start nearest'
step 'knoten update hyp-edge-start --status dead' && exit 1
step 'knoten update hyp-edge-start --status dead --field cause=no_signal --link kn:killedByGate=gate-thirty-maps \
    --section "Why it died=Its tours are 2.88% longer." --section "What would reopen this=Stops along a road."'
step 'knoten query "remote start" --limit 1'
step 'knoten validate'
