# These share their compiled kernels.
foreach(name worked conversions block_shapes parameters gradients property sizes stage)
  tilepool_add_test(pooling_${name} SOURCES ${name}.c LIBRARIES tilepool_test_support
    ENVIRONMENT TILEPOOL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernels ON_GPUS)
endforeach()
target_compile_definitions(test_pooling_property PRIVATE PRECOMPILED=$<BOOL:${TILEPOOL_PRECOMPILE}>)
