#!/bin/sh
# Fails if folders include each other in a circle, which tsort then names. From the kernels up to
# the policy the same holds for modules, which are NAME.c with NAME.h.
set -eu
cd "$1"
edges=$(grep -r -o '^#include "[a-z_/0-9]*\.h' src problems pipeline tile | sed 's/:#include "/ /')
[ -n "$edges" ]
echo "$edges" | sed -E 's#((src|pipeline)/[a-z_.]*|problems|tile)[^ ]*#\1#g' | tsort
echo "$edges" | grep -E '^(tile|pipeline|src/(generator|pass|policy))/' |
    sed -E 's/\.[ch]( |$)/\1/g' | tsort
