#!/bin/sh
# What a recent clang makes of launchers, under the flags that users give it.
# Arguments: the command, that clang, and the folder of HIP's headers.
set -eu
tilepool=$1 clang=$2 headers=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

wide_job='--op avg --window 3 --shape 2x8x30x30 --target gfx942'
# shellcheck disable=SC2086 # a list of flags
"$tilepool" gen $wide_job:sramecc+:xnack- --launcher wide >wide.h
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

# The policy, which a launcher with free extents holds, needs no header but its own.
"$tilepool" gen --op avg --window global --shape '?x8x?' --target gfx942 --launcher any >any.h
compile --offload-arch=gfx942 --cuda-host-only -include any.h -fsyntax-only -Wno-unused-command-line-argument

# Each kernel is real on its own chip, and a stub on the other.
body gfx942.s wide_0 | grep -q _store_
body gfx942.s narrow_0 | grep -q s_trap
body gfx1201.s narrow_0 | grep -q _store_
body gfx1201.s wide_0 | grep -q s_trap

# Multiply-add is fused in the user's kernel, but not in tilepool's.
body gfx1201.s users | grep -q _fma
test "$(body gfx1201.s narrow_0 | grep -c _fma)" = 0

# A pruned kernel has the instructions of the library's.
instructions() {
    body "$@" | sed -n 's/^\t\([a-z][a-z0-9_]*\).*/\1/p' | sort
}
# shellcheck disable=SC2086 # a list of flags
"$tilepool" gen $wide_job >whole.hip
"$clang" -O3 -ffp-contract=off -w -nogpuinc -nogpulib --offload-arch=gfx942 --cuda-device-only -S whole.hip -o whole.s
compile -O3 --offload-arch=gfx942 --cuda-device-only -o pruned.s
instructions whole.s tilepool_ >whole.txt
instructions pruned.s wide_0 | diff - whole.txt
test -s whole.txt

# Arguments: a part of the message, and flags.
refuses() {
    message=$1
    shift
    if compile --cuda-device-only -o refused.s "$@" 2>log || ! grep -q "$message" log; then
        echo "these flags are not refused with '$message': $*"
        exit 1
    fi
}

for flags in -ffast-math '-ffast-math -fno-finite-math-only' -funsafe-math-optimizations \
    -freciprocal-math -fno-signed-zeros -fno-honor-nans -fno-honor-infinities -fgpu-flush-denormals-to-zero; do
    # shellcheck disable=SC2086 # a list of flags
    refuses 'needs precise arithmetic' --offload-arch=gfx942 $flags
done
refuses 'unusable without optimisation' --offload-arch=gfx942 -O0
refuses 'leave out -mwavefrontsize64' --offload-arch=gfx1201 -mwavefrontsize64
refuses 'not amdgcnspirv' --offload-arch=amdgcnspirv

# The flag that the message names gives a debug build usable kernels.
compile --offload-arch=gfx942 --cuda-device-only -O0 -Xarch_device -O3 -o debug.s
instructions debug.s wide_0 | diff - whole.txt
