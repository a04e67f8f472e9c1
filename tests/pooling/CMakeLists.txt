# These share their compiled kernels.
foreach(name worked conversions block_shapes parameters gradients norms pack_edges property sizes view
    integers means masks endings unpooling own long_windows whole_axes)
  tilepool_add_test(pooling_${name} SOURCES ${name}.c LIBRARIES tilepool_test_support
    ENVIRONMENT TILEPOOL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernels ON_GPUS)
endforeach()
target_compile_definitions(test_pooling_property PRIVATE PRECOMPILED=$<BOOL:${TILEPOOL_PRECOMPILE}>)
target_compile_definitions(test_pooling_norms PRIVATE PRECOMPILED=$<BOOL:${TILEPOOL_PRECOMPILE}>)

# The part of the property test that scripts/test has time for.
tilepool_register_test(pooling_property_sample COMMAND test_pooling_property the_policys*
  ENVIRONMENT TILEPOOL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernels
              TILEPOOL_TEST_DEVICES=emu:gfx942,emu:gfx1100)

# The other CPU levels. AVX-512's packs run as portable code, so that any processor tests them.
set(on_cpu TILEPOOL_TEST_DEVICES=cpu TILEPOOL_CPU_LEVEL=baseline)
tilepool_register_test(pooling_pack_edges_baseline COMMAND test_pooling_pack_edges ENVIRONMENT ${on_cpu})
tilepool_register_test(pooling_pack_edges_wide COMMAND test_pooling_pack_edges
  ENVIRONMENT ${on_cpu} TILEPOOL_TEST_VECTOR_BYTES=64)
