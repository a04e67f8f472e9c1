#!/bin/sh
# Fails if folders or modules include each other in a cycle, which tsort then names. A module is
# NAME.c with NAME.h.
set -eu
cd "$1"
edges=$(grep -r -o -E --include='*.[ch]' '^ *# *include "[^"]*"' src problems pipeline tile python/native |
    sed -E 's/: *# *include "(.*)"/ \1/')
[ -n "$edges" ]
# An include names its file from the root, or the graph would miss that edge.
if echo "$edges" | grep -v -E ' (src|problems|pipeline|tile|python)/'; then
    exit 1
fi
echo "$edges" | sed -E 's#((src|pipeline|python)/[a-z_.]*|problems|tile)[^ ]*#\1#g' | tsort >/dev/null
echo "$edges" | sed -E 's/\.[ch]( |$)/\1/g' | tsort >/dev/null
