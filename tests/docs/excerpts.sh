#!/bin/bash
# Each line of C, C++ and CMake in these pages is a line of a program that the tests build.
# Arguments: the project's folder, then the pages.
set -euo pipefail
cd "$1"
shift
mapfile -t programs < <(find examples tests/package tests/docs/*.c -type f ! -name '*.md')
awk -v languages='c|cpp|cmake' -f tests/docs/lines.awk tests/docs/not_run.txt "$@" |
    awk -F '\t' '!pages { sub(/^ +/, ""); built[$0]; next }
         { lines++ }
         !($2 in built) { print $1 ": no program has: " $2; wrong++ }
         END { exit wrong || !lines }' "${programs[@]}" pages=1 -
