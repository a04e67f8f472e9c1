#!/bin/sh
# A C compiler that answers at once when it has seen the source before.
set -e
if [ "$1" = --version ]; then
    exec echo "remembering compiler ${CC_VERSION:-1}"
fi
if [ -n "$CC_FAILS" ]; then
    echo "kernel.c:1: error: made to fail"
    exit 1
fi
for argument; do
    case $argument in
    *.c) source=$argument ;;
    *.so) output=$argument ;;
    esac
done
kept="$REMEMBER_IN/kept-$(cksum <"$source")"
if [ -e "$kept" ]; then
    cp "$kept" "$output"
else
    "$REAL_CC" "$@"
    cp "$output" "$kept.$$"
    mv "$kept.$$" "$kept"
fi
