# A project of its own, whose program does not link tilepool:
#   cmake -B out -DCMAKE_CXX_COMPILER=hipcc -DCMAKE_PREFIX_PATH=<tilepool's prefix>
cmake_minimum_required(VERSION 3.21)
project(launchers CXX)
set(GPU_TARGETS gfx90a gfx942 gfx1100 CACHE STRING "The GPUs to build for")

find_package(tilepool REQUIRED)
tilepool_launcher(stem
  PROBLEM "--op max --window 3 --stride 2 --pad 1 --clamp 0,6 --shape ?x8x?x?")
tilepool_launcher(head OP_FILE ../../ops/logsumexp.h
  PROBLEM "--window global --shape ?x8x?x?")

add_executable(inference inference.cpp)
target_link_libraries(inference PRIVATE stem head)
list(TRANSFORM GPU_TARGETS PREPEND --offload-arch= OUTPUT_VARIABLE offload_flags)
target_compile_options(inference PRIVATE ${offload_flags})
target_link_options(inference PRIVATE ${offload_flags})
