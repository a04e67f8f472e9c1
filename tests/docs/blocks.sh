#!/bin/bash
# Runs the shell blocks of these pages. One that calls an installed `tilepool` runs in an empty
# folder, and any other here. Arguments: the folder that has the command, then the pages.
set -euo pipefail
here=$(dirname "$0")
PATH=$(realpath "$1"):$PATH
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export TILEPOOL_CACHE_DIR=${TILEPOOL_CACHE_DIR:-$scratch/kernels} # not in the user's home

lines=$(awk -v languages='sh|bash|shell' -f "$here/lines.awk" "$here/not_run.txt" "$@")
[ -n "$lines" ] || { echo "These pages have no shell block to run: $*" && exit 1; }
for block in $(cut -f 1 <<<"$lines" | uniq); do
    code=$(awk -F '\t' -v block="$block" '$1 == block' <<<"$lines" | cut -f 2-)
    folder=.
    if grep -q '^tilepool ' <<<"$code"; then
        folder=$(mktemp -d -p "$scratch")
    fi
    if ! (cd "$folder" && bash -exo pipefail -c "$code") >"$scratch/log" 2>&1; then
        cat "$scratch/log"
        echo "$block: failed"
        exit 1
    fi
    echo "$block: ran"
done
