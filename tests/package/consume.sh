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
