# A project of its own, whose program does not link tilepool:
#   cmake -B out -DCMAKE_CXX_COMPILER=hipcc -DCMAKE_PREFIX_PATH=<tilepool's prefix> -DCHIP=gfx942
cmake_minimum_required(VERSION 3.21)
project(launchers CXX)
set(CHIP gfx90a CACHE STRING "The GPU to build for")

find_package(tilepool REQUIRED)
tilepool_launcher(stem TARGET ${CHIP}
  PROBLEM "--op max --window 3 --stride 2 --pad 1 --clamp 0,6 --shape 2x8x56x56")
tilepool_launcher(head TARGET ${CHIP} OP_FILE ../../ops/logsumexp.h
  PROBLEM "--window global --shape 2x8x28x28")

add_executable(two_layers two_layers.cpp)
target_link_libraries(two_layers PRIVATE stem head)
target_compile_options(two_layers PRIVATE --offload-arch=${CHIP})
target_link_options(two_layers PRIVATE --offload-arch=${CHIP})
