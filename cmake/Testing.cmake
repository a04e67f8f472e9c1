enable_testing()

find_path(TILEPOOL_CMOCKA_INCLUDE_DIR cmocka.h)
find_library(TILEPOOL_CMOCKA_LIBRARY cmocka)
if(TILEPOOL_CMOCKA_INCLUDE_DIR AND TILEPOOL_CMOCKA_LIBRARY)
  set(TILEPOOL_HAVE_CMOCKA ON)
else()
  message(STATUS "tilepool: left out the unit tests: CMocka was not found (libcmocka-dev)")
endif()

# The vendors' run-time compilers, which tests use without a GPU.
if(tilepool_hip_headers)
  find_library(TILEPOOL_TEST_HIPRTC NAMES hiprtc amdhip64 HINTS ${tilepool_hip_headers}/../lib)
endif()
if(tilepool_cuda_headers)
  find_library(TILEPOOL_TEST_NVRTC nvrtc HINTS ${tilepool_cuda_headers}/.. PATH_SUFFIXES lib64 lib)
endif()

# These get the label `thorough`, which scripts/test leaves to .ci/run.
set(TILEPOOL_THOROUGH_TESTS
  command_check compile_clang_gfx1201 compile_hipcc_gfx1030 compile_hipcc_gfx90a
  compile_hiprtc_gfx1030 compile_hiprtc_gfx90a compile_nvrtc_sm_90 generic kernel_report
  launcher_cpu launcher_every_pipeline launcher_hipcc package_clang package_fetch_content
  package_hipcc package_launchers pooling_block_shapes pooling_conversions pooling_filters
  pooling_long_windows pooling_norms pooling_own pooling_pack_edges pooling_pack_edges_avx2
  pooling_pack_edges_baseline pooling_pack_edges_wide pooling_parameters pooling_property
  pooling_sizes pooling_view pooling_whole_axes precompiled)

# These start first, from the last to the first, so that no core waits for one of them at the end.
# scarce_threads is long only under a sanitizer.
set(TILEPOOL_LONG_TESTS
  scarce_threads pooling_borders pooling_roi pooling_ranges compile_clang_gfx942
  launcher_cpu launcher_every_pipeline launcher_hipcc pooling_whole_axes pooling_conversions
  compile_hiprtc_gfx90a pooling_endings pooling_integers kernel_report pooling_masks
  pooling_gradients pooling_norms pooling_view package_launchers pooling_sizes compile_nvrtc_sm_90
  pooling_own pooling_filters pooling_long_windows compile_hipcc_gfx90a compile_hipcc_gfx1030 pooling_worked
  pooling_pack_edges pooling_pack_edges_wide pooling_property)

# tilepool_register_test(NAME COMMAND ... [LABELS ...] [ENVIRONMENT NAME=VALUE ...])
# Any command as a test. Exit status 77 means that it was skipped.
function(tilepool_register_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;LABELS;ENVIRONMENT")
  if(name IN_LIST TILEPOOL_THOROUGH_TESTS)
    list(APPEND arg_LABELS thorough)
  endif()
  # No folder can be made in there, so the command keeps no kernels unless a test says where.
  list(PREPEND arg_ENVIRONMENT XDG_CACHE_HOME=/dev/null)
  # Threads that spin would take the cores from the tests that run beside this one.
  list(PREPEND arg_ENVIRONMENT OMP_WAIT_POLICY=passive)
  list(FIND TILEPOOL_LONG_TESTS ${name} position)
  math(EXPR cost "${position} + 1")
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES
    SKIP_RETURN_CODE 77 TIMEOUT 1800 COST ${cost}
    LABELS "${arg_LABELS}" ENVIRONMENT "${arg_ENVIRONMENT}")
endfunction()

# Stands for a test that this machine cannot build, so that CTest lists it as skipped.
function(tilepool_skip_test name reason)
  tilepool_register_test(${name} COMMAND sh -c "echo \"$0\" && exit 77" "${reason}" ${ARGN})
endfunction()

# Builds the CMocka program test_NAME against the static library, so it may call internals.
function(tilepool_add_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ${arg_SOURCES})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(test_${name} SYSTEM PRIVATE ${TILEPOOL_CMOCKA_INCLUDE_DIR})
  target_link_libraries(test_${name} PRIVATE
    ${arg_LIBRARIES} tilepool_static ${TILEPOOL_CMOCKA_LIBRARY} m)
endfunction()

# tilepool_add_test(NAME SOURCES ... [LIBRARIES ...] [ARGS ...] [LABELS ...] [ENVIRONMENT ...]
#                   [ON_GPUS])
# Such a program as a test.
# ON_GPUS adds the test NAME_gpu, which runs it once for each GPU, named in TILEPOOL_TEST_DEVICES.
function(tilepool_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "ON_GPUS" "" "SOURCES;LIBRARIES;ARGS;LABELS;ENVIRONMENT")
  tilepool_add_test_program(${name} SOURCES ${arg_SOURCES} LIBRARIES ${arg_LIBRARIES})
  tilepool_register_test(${name} COMMAND test_${name} ${arg_ARGS}
    LABELS ${arg_LABELS} ENVIRONMENT ${arg_ENVIRONMENT})
  if(arg_ON_GPUS)
    tilepool_register_test(${name}_gpu COMMAND tilepool_on_gpus $<TARGET_FILE:test_${name}> ${arg_ARGS}
      LABELS gpu ENVIRONMENT ${arg_ENVIRONMENT})
  endif()
endfunction()
