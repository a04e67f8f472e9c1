#!/bin/sh
# With a ? in its shape, a launcher holds the policy and the host side of its pipelines. Those files
# must compile when they are joined into one, as C for a CPU and as C++ for a GPU.
# Arguments: the command, the list of pipelines, the C compiler, and hipcc.
set -euf
tilepool=$1 list=$2 cc=$3 hipcc=$4
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Arguments: the target, and flags. Warnings must show, since one tells of a missing function.
generate() {
    target=$1
    shift
    "$tilepool" gen --shape '?x16x?x?' "$@" --target "$target" --launcher pool >pool.h 2>log &&
        sed -i '/system_header/d' pool.h
}

compile() {
    echo '#include "pool.h"
          void *functions[] = {(void *)pool, (void *)pool_workspace};' >call.c
    if [ "$1" = baseline ]; then
        "$cc" -std=c11 -Werror -Wno-psabi -Wno-address -fsyntax-only call.c
    else
        "$hipcc" -x hip -std=c++11 -w --offload-arch="$1" --cuda-host-only -O0 -c call.c -o call.o
        test "$(nm -C --undefined-only call.o | grep -c pool_host_)" = 0
    fi
}

sed -n 's/^ *X(\([a-z_]*\),.*/\1/p' "$list" | while read -r pipeline; do
    compiled=
    for target in baseline gfx90a; do
        for job in '--window 3' '--window 3 --grad --output-index' '--op avg --window global --grad' \
            '--op avg --ranges 9 --shape ?x16x?' '--roi-align 7 --max-boxes 9 --grad'; do
            # shellcheck disable=SC2086 # a list of flags
            if generate $target $job --pipeline "$pipeline"; then
                compile $target
                compiled="$compiled $target"
                break
            fi
        done
    done
    echo "$pipeline:$compiled"
    test -n "$compiled"
done
