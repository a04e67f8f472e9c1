# These share their compiled kernels.
set(shared_cache TILEPOOL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernels)
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(REMOVE_ITEM programs same_bits.c)
list(TRANSFORM programs REPLACE "\\.c$" "")
foreach(name IN LISTS programs)
  tilepool_add_test(pooling_${name} SOURCES ${name}.c LIBRARIES tilepool_test_support
    ENVIRONMENT ${shared_cache} ON_GPUS)
endforeach()
target_sources(test_pooling_property PRIVATE same_bits.c)
target_compile_definitions(test_pooling_property PRIVATE PRECOMPILED=$<BOOL:${TILEPOOL_PRECOMPILE}>)
target_compile_definitions(test_pooling_norms PRIVATE PRECOMPILED=$<BOOL:${TILEPOOL_PRECOMPILE}>)

# The part of the property test that scripts/test has time for.
tilepool_register_test(pooling_property_sample COMMAND test_pooling_property the_policys*
  ENVIRONMENT ${shared_cache} TILEPOOL_TEST_DEVICES=emu:gfx942,emu:gfx1100)

tilepool_register_test(pooling_ranges_random COMMAND test_pooling_ranges random_jobs LABELS thorough
  ENVIRONMENT ${shared_cache} TILEPOOL_TEST_SCALE=2)

# The other CPU levels. A processor that lacks AVX-512 runs vectors of that width as portable code.
function(add_level_test name level)
  tilepool_register_test(pooling_pack_edges_${name} COMMAND test_pooling_pack_edges
    ENVIRONMENT ${shared_cache} TILEPOOL_TEST_DEVICES=cpu TILEPOOL_CPU_LEVEL=${level} ${ARGN})
endfunction()
add_level_test(baseline baseline)
tilepool_native_level(native_level)
if(native_level STREQUAL "avx512")
  add_level_test(avx2 avx2)
else()
  add_level_test(wide baseline TILEPOOL_TEST_VECTOR_BYTES=64)
endif()
