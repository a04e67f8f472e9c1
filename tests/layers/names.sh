#!/bin/sh
# Fails if code outside a pipeline's folder names it. `span` runs what no other does, so it may be.
set -eu
cd "$1"
status=0
for host in pipeline/*/host.c; do
    name=$(basename "$(dirname "$host")")
    [ "$name" != span ] || continue
    if grep -r -i -n -E "tp_pipeline_$name\\b|pipeline/$name/" src problems pipeline tile |
        grep -v "^pipeline/$name/"; then
        status=1
    fi
done
exit $status
