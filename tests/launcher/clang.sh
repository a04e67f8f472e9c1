#!/bin/sh
# A recent clang compiles two launchers in one file, for the host and for both their chips.
# Arguments: the command, that clang, and the folder of HIP's headers.
set -eu
tilepool=$1 clang=$2 headers=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$tilepool" gen --op avg --window 3 --shape 2x8x30x30 --target gfx942 --launcher wide >wide.h
"$tilepool" gen --op sumsq --window 3 --shape 2x8x30x30 --target gfx1201 --launcher narrow >narrow.h
cat >both.hip <<'END'
#include "narrow.h"
#include "wide.h"
int pool(void *x, void *y) { return wide(x, y, 0, 0, 0) + narrow(x, y, 0, 0, 0); }
extern "C" __attribute__((global)) void users(float *x) { x[0] = x[1] * x[2] + x[3]; }
END

compile() {
    "$clang" -O2 -Wall -Wextra -Werror -nogpuinc -nogpulib -idirafter "$headers" -S both.hip "$@"
}

# Arguments: the file of assembly, and a part of the kernel's name.
body() {
    sed -n "/^[A-Za-z0-9_]*$2[A-Za-z0-9_]*:/,/^.Lfunc_end/p" "$1"
}

compile --offload-arch=gfx942 --cuda-host-only -o host.s
grep -q hipLaunchKernel host.s
for chip in gfx942 gfx1201; do
    compile --offload-arch=$chip --cuda-device-only -o $chip.s
done

# Each kernel is real on its own chip, and traps on the other.
body gfx942.s wide_0 | grep -q _store_
body gfx942.s narrow_0 | grep -q s_trap
body gfx1201.s narrow_0 | grep -q _store_
body gfx1201.s wide_0 | grep -q s_trap

# Multiply-add is fused in the user's kernel, but not in tilepool's.
body gfx1201.s users | grep -q _fma
test "$(body gfx1201.s narrow_0 | grep -c _fma)" = 0
