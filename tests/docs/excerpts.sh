#!/bin/sh
# Each line of C, C++ and CMake in these pages is a line of a program that the tests build.
# Arguments: the project's folder, then the pages.
set -eu
cd "$1"
shift
# shellcheck disable=SC2046 # these paths have no spaces
awk '{ sub(/^ +/, "") }
     FILENAME !~ /\.md$/ { built[$0]; next }
     /^```/ { code = /^```(c|cpp|cmake)$/; next }
     code { lines++ }
     code && !($0 in built) { print FILENAME ":" FNR ": no program has: " $0; wrong++ }
     END { exit wrong || !lines }' $(find examples tests/package -type f ! -name '*.md') "$@"
