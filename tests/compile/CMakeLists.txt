# Debian's clang 22 and ROCm's own know the chips that an older hipcc does not.
find_program(TILEPOOL_TEST_CLANG NAMES clang-22 clang-21 clang-20 clang-19 amdclang
  HINTS ${tilepool_hip_headers}/../bin)
if(TILEPOOL_HIPCC)
  _tilepool_find_in_rocm(path TILEPOOL_ROCPRIM_INCLUDE_DIR rocprim/rocprim.hpp include)
endif()

tilepool_add_test_program(compile SOURCES compile.c LIBRARIES tilepool_test_helpers)
target_compile_definitions(test_compile PRIVATE EXAMPLE_OPS="${PROJECT_SOURCE_DIR}/examples/ops")
if(TILEPOOL_ROCPRIM_INCLUDE_DIR)
  target_compile_definitions(test_compile PRIVATE ROCPRIM_DIR="${TILEPOOL_ROCPRIM_INCLUDE_DIR}")
endif()

function(add_compile_tests compiler path)
  foreach(chip ${ARGN})
    if(path)
      tilepool_register_test(compile_${compiler}_${chip}
        COMMAND test_compile ${compiler} ${path} ${chip} LABELS compile)
    else()
      tilepool_skip_test(compile_${compiler}_${chip} "${compiler} is missing" LABELS compile)
    endif()
  endforeach()
endfunction()

add_compile_tests(hipcc "${TILEPOOL_HIPCC}" gfx90a gfx1030)
add_compile_tests(hiprtc "${TILEPOOL_TEST_HIPRTC}" gfx90a gfx1030)
add_compile_tests(clang "${TILEPOOL_TEST_CLANG}" gfx942 gfx1201)
add_compile_tests(nvrtc "${TILEPOOL_TEST_NVRTC}" sm_90)
