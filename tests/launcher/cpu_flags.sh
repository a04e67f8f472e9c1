#!/bin/sh
# A CPU's launcher is precise under unsafe flags, or else refuses them.
# Arguments: the command, and the compilers to try.
set -eu
tilepool=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$tilepool" gen --op avg --type i8 --window 2 --scale 0.75 --shape 1x1x8 --target cpu --launcher scaled >scaled.h
"$tilepool" gen --op avg --window 3 --shape 1x1x9 --target cpu --launcher mean >mean.h
cat >main.c <<'END'
#include "mean.h"
#include "scaled.h"
#include <stdio.h>

/* The bits of a subnormal number, of NaN and of 1, whose means must be those again. */
int main(void) {
    const signed char x[8] = {1, 1, 5, 5, 9, 9, -5, -5};
    const unsigned bits[10] = {0, 6, 6, 6, 0x7fc00000, 0, 0, 0x3f800000, 0x3f800000, 0x3f800000};
    signed char y[4];
    unsigned means[4];
    if (scaled(x, y, 0, 0, 0) || mean(bits + 1, means + 1, 0, 0, 0))
        return 1;
    printf("%d %d %d %d %x %x %x\n", y[0], y[1], y[2], y[3], means[1], means[2], means[3]);
}
END

for compiler; do
    for flags in -funsafe-math-optimizations '-ffast-math -fno-finite-math-only' -ffast-math; do
        # shellcheck disable=SC2086 # a list of flags
        if "$compiler" -x c -O2 $flags -Wno-psabi main.c -lm -o main 2>log; then
            echo "$compiler $flags: $(./main)"
            test "$(./main)" = '1 4 7 -4 6 7fc00000 3f800000'
        else
            grep 'needs precise arithmetic' log
        fi
    done
done
