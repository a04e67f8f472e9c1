#!/bin/sh
# Fails if the folders of src/ and problems/ include each other in a circle, which tsort then names.
set -eu
cd "$1"
edges=$(grep -r -o '^#include "\(src/[a-z_]*\|problems\)/' src problems |
    sed -E 's|^(src/[a-z_]*\|problems)/.*"(.*)/$|\1 \2|')
[ -n "$edges" ]
echo "$edges" | tsort
