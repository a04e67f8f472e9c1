#!/bin/sh
# Builds and runs a project outside the checkout, in the way that the argument names.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -R "$SOURCE/tests/package/." "$SOURCE/examples/first_pooling.c" .
prefix="$work/moved"
export HIP_PLATFORM=amd

need() {
    command -v "$1" >/dev/null || {
        echo "skipped: $1 is missing"
        exit 77
    }
}

install_and_move() {
    "$CMAKE" --install "$BUILD" --prefix "$work/first" >/dev/null
    mv first "$prefix"
    if grep -rIF -e "$SOURCE/" -e "$BUILD/" -e "$work/first" "$prefix"; then
        echo "the installed files above name a folder that will not be there"
        exit 1
    fi
}

expect_first_pooling() {
    test "$("$@" | tr '\n' ' ')" = "6 8 14 16 "
}

installed() {
    install_and_move
    test "$("$prefix/bin/tilepool" shape --window 2 --shape 1x1x4x4)" = 1x1x2x2
    test -e "$prefix/$LIBDIR/libtilepool.so.1"
    printf '# Saved on Windows\r\n\r\n--OP SumSq --window 2 --shape 1x1x4\r\n' >c_project/layers.txt
    "$CMAKE" -S c_project -B out -DCMAKE_PREFIX_PATH="$prefix" -DGPU_TARGETS=none
    "$CMAKE" --build out
    expect_first_pooling out/first_pooling
    out/own_kernels
    grep -aq 'tilepool_[a-z]*_sumsq_f32_forward' out/own_kernels

    echo '--op mean-ish --window 2 --shape 1x1x4' >>c_project/layers.txt
    if "$CMAKE" --build out >log 2>&1; then
        echo "a wrong line in the list did not fail the build"
        exit 1
    fi
    grep 'layers.txt:4: .*mean-ish' log
}

own_op() {
    install_and_move
    cp "$SOURCE/examples/ops/variance.h" own_op_project
    "$CMAKE" -S own_op_project -B "the build" -DCMAKE_PREFIX_PATH="$prefix" -DGPU_TARGETS=none
    "$CMAKE" --build "the build"
    test "$("the build/own_op")" = "1 9 1 9"

    # Both the table and the launcher follow the file.
    echo '#error a mistake' >>own_op_project/variance.h
    line=$(wc -l <own_op_project/variance.h)
    "$CMAKE" --build "the build" --target spreads 2>&1 | grep "variance.h:$line:.*a mistake"
    "$CMAKE" --build "the build" --target spread 2>&1 | grep "variance.h:$line:.*a mistake"

    "$prefix/bin/tilepool-precompile" --name lacking --folder lacking --chip cpu \
        own_op_project/layers.txt 2>&1 | grep 'layers.txt:1: .*--op-file'
}

# The example exits with 77 where there is no GPU. Then this has only built it.
launchers() {
    need "$HIPCC"
    install_and_move
    cp -R "$SOURCE/examples" .
    chip=$("$prefix/bin/tilepool" devices | sed -n 's/^hip:0 .*, \(gfx[0-9a-f]*\),.*/\1/p')
    "$CMAKE" -S examples/hip/launchers -B out -DCMAKE_PREFIX_PATH="$prefix" \
        -DCMAKE_CXX_COMPILER="$HIPCC" -DCMAKE_CXX_FLAGS="-Wall -Wextra -Werror -O0" \
        -DCMAKE_BUILD_TYPE=Debug -DGPU_TARGETS="${chip:-gfx908;gfx90a:xnack-;gfx1030}"
    "$CMAKE" --build out
    grep -aq 'stem_0_tilepool_[a-z]*_max_f32_forward.*\.kd' out/inference
    grep -aq 'head_0_tilepool_[a-z]*_own_f32_forward.*\.kd' out/inference
    rm -r "$prefix"
    out/inference || test $? = 77
}

# shellcheck disable=SC2046 # pkg-config prints several words
pkg_config() {
    need pkg-config
    need c++
    install_and_move
    export PKG_CONFIG_PATH="$prefix/$LIBDIR/pkgconfig"
    for header in "$prefix"/include/tilepool/*.h; do
        "$CC" -std=c99 -pedantic -Wall -Wextra -Werror -fsyntax-only $(pkg-config --cflags tilepool) \
            -include "$header" -x c /dev/null
        c++ -std=c++17 -pedantic -Wall -Wextra -Werror -fsyntax-only $(pkg-config --cflags tilepool) \
            -include "$header" -x c++ /dev/null
    done
    "$CC" first_pooling.c $(pkg-config --cflags --libs tilepool) -o shared
    expect_first_pooling env LD_LIBRARY_PATH="$prefix/$LIBDIR" ./shared
    rm "$prefix/$LIBDIR"/libtilepool.so*
    "$CC" first_pooling.c $(pkg-config --static --cflags --libs tilepool) -o static
    expect_first_pooling ./static
}

hipcc() {
    need "$HIPCC"
    install_and_move
    "$CMAKE" -S hip_project -B out -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_CXX_COMPILER="$HIPCC" \
        -DCMAKE_CXX_FLAGS=--offload-arch=gfx90a -DGPU_TARGETS=gfx90a:xnack-
    "$CMAKE" --build out
    out/hip_project
    grep -aq tilepool_tile_sum_f32_forward.kd out/libmy_kernels.a
}

# The clang that hipcc itself drives, as the only compiler of a ROCm. Then that ROCm's rocPRIM.
clang() {
    need "$HIPCC"
    install_and_move
    driven=$(HIPCC_VERBOSE=1 "$HIPCC" --offload-arch=gfx90a --version 2>/dev/null |
        sed -n 's/^hipcc-cmd: "\{0,1\}\([^ "]*\).*/\1/p')
    rocm="$work/the user's rocm"
    mkdir -p "$rocm/bin"
    printf '#!/bin/sh\nexec "%s" "$@"\n' "$driven" >"$rocm/bin/amdclang++"
    chmod +x "$rocm/bin/amdclang++"
    cp hip_project/layers.txt c_project
    "$CMAKE" -S c_project -B out -DCMAKE_PREFIX_PATH="$prefix" -DROCM_PATH="$rocm" \
        -DGPU_TARGETS=gfx90a
    grep "^TILEPOOL_HIP_COMPILER:.*/amdclang++$" out/CMakeCache.txt
    "$CMAKE" --build out --target my_kernels
    grep -aq tilepool_tile_sum_f32_forward.kd out/libmy_kernels.a

    mkdir -p "$rocm/include/rocprim/warp"
    echo '#error the chosen rocPRIM' >"$rocm/include/rocprim/warp/warp_reduce.hpp"
    "$prefix/bin/tilepool-precompile" --name decoy --folder decoy --chip gfx90a --hipcc "$HIPCC" \
        --rocprim "$rocm/include" hip_project/layers.txt 2>&1 | grep 'error: the chosen rocPRIM'
}

configure_for() {
    "$CMAKE" -S c_project -B out -DCMAKE_PREFIX_PATH="$prefix" -DROCM_PATH="$work/rocm" \
        -DGPU_TARGETS="$1" 2>&1 | tr -s ' \n' ' '
}

gpu_targets() {
    need "$HIPCC"
    install_and_move
    cp hip_project/layers.txt c_project
    mkdir -p rocm/bin
    printf '#!/bin/sh\necho gfx000; cat "%s/gpus"\n' "$work" >rocm/bin/rocm_agent_enumerator
    chmod +x rocm/bin/rocm_agent_enumerator
    printf 'gfx90a\ngfx1030\ngfx90a\n' >gpus
    configure_for native | grep 'my_kernels for cpu, gfx90a, gfx1030 --'
    : >gpus
    configure_for native | grep 'found no AMD GPU'
    configure_for gfx11-generic | grep 'name the chips'
    configure_for gfx1299 | grep 'cannot compile for.*gfx1299'
}

fetch_content() {
    need git
    mkdir repository
    for part in CMakeLists.txt LICENSE cmake include pipeline problems src tile; do
        cp -R "$SOURCE/$part" repository
    done
    git -C repository init -q
    git -C repository add .
    git -C repository -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false \
        commit -qm tilepool
    echo '--op sumsq --window 2 --shape 1x1x4' >c_project/layers.txt
    "$CMAKE" -S c_project -B out -DFETCH_FROM="file://$work/repository" -DTILEPOOL_PRECOMPILE=OFF \
        -DFETCH_TAG="$(git -C repository rev-parse HEAD)" -DGPU_TARGETS=none
    "$CMAKE" --build out
    expect_first_pooling out/first_pooling
    out/own_kernels
}

"$1"
