add_library(tilepool_test_helpers STATIC helpers.c)
target_link_libraries(tilepool_test_helpers PUBLIC tilepool_harness)
target_include_directories(tilepool_test_helpers SYSTEM PRIVATE ${TILEPOOL_CMOCKA_INCLUDE_DIR})
target_compile_definitions(tilepool_test_helpers PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" C_COMPILER="${CMAKE_C_COMPILER}")

foreach(name callers compilers default_cache disk_cache emulator faults generic huge_grids backoff
             own_tables plan precompiled)
  tilepool_add_test(${name} SOURCES ${name}.c LIBRARIES tilepool_test_helpers)
endforeach()
tilepool_add_test(native_paths SOURCES native_paths.c LIBRARIES tilepool_test_helpers)
tilepool_add_test(amd_instructions SOURCES instructions.c LIBRARIES tilepool_test_helpers)
target_compile_definitions(test_amd_instructions PRIVATE TP_GFX=0x942 TP_SM=0)
tilepool_add_test(nvidia_instructions SOURCES instructions.c LIBRARIES tilepool_test_helpers)
target_compile_definitions(test_nvidia_instructions PRIVATE TP_GFX=0 TP_SM=90)
if(CMAKE_CROSSCOMPILING)
  tilepool_skip_test(fallback "it needs a native build")
elseif(TARGET tilepool_builtin_kernels)
  tilepool_add_test(fallback SOURCES fallback.c LIBRARIES tilepool_test_helpers
    ENVIRONMENT TILEPOOL_CPU_LEVEL=baseline)
  target_compile_definitions(test_fallback PRIVATE generic_kernels=tp_builtin_kernels)
else()
  # A build that precompiles nothing makes generic kernels for this test alone.
  set(table ${CMAKE_CURRENT_BINARY_DIR}/generic_kernels)
  _tilepool_add_table(generic_kernels ${table} "" baseline --generic)
  tilepool_add_test(fallback SOURCES fallback.c ${table}/table.o LIBRARIES tilepool_test_helpers
    ENVIRONMENT TILEPOOL_CPU_LEVEL=baseline)
endif()
if(TARGET tilepool_builtin_kernels AND NOT CMAKE_CROSSCOMPILING)
  tilepool_add_test(tiering SOURCES tiering.c LIBRARIES tilepool_test_helpers)
else()
  tilepool_skip_test(tiering "it needs a native build with generic kernels")
endif()
# ThreadSanitizer misreads libgomp.
tilepool_add_test(threads SOURCES threads.c LIBRARIES tilepool_test_helpers
  ENVIRONMENT OMP_NUM_THREADS=1)

foreach(name malloc calloc realloc strdup posix_memalign free mmap dlopen mkdir pipe2 mkostemp
             memfd_create rename write posix_spawnp)
  target_link_options(test_faults PRIVATE LINKER:--wrap=${name})
endforeach()

if(OpenMP_C_FOUND)
  tilepool_add_test(scarce_threads SOURCES scarce_threads.c LIBRARIES tilepool_test_helpers
    ENVIRONMENT OMP_NUM_THREADS=16 OMP_STACKSIZE=64M)
endif()
set_property(TEST callers APPEND PROPERTY ENVIRONMENT OMP_NUM_THREADS=3 OMP_STACKSIZE=128K)

foreach(list precompiled training)
  set(built_in 0)
  if(TARGET tilepool_builtin_kernels AND tilepool_list_level STREQUAL "all" AND
     "${PROJECT_SOURCE_DIR}/problems/${list}.txt" IN_LIST TILEPOOL_PROBLEM_LISTS)
    set(built_in 1)
  endif()
  string(TOUPPER ${list} name)
  target_compile_definitions(test_precompiled PRIVATE HAS_${name}_LIST=${built_in})
endforeach()

# The stand-in has the file name of the vendor's runtime, so that it is found in the process.
function(add_backend_test backend chip runtime headers compiler)
  if(headers)
    tilepool_add_test(${backend}_declarations SOURCES declarations.c LABELS vendor)
    target_include_directories(test_${backend}_declarations SYSTEM PRIVATE ${headers})
    target_compile_definitions(test_${backend}_declarations PRIVATE ${ARGN})
  else()
    tilepool_skip_test(${backend}_declarations "the headers of ${backend} are missing")
  endif()
  if(NOT headers OR NOT TILEPOOL_TEST_${compiler})
    tilepool_skip_test(${backend}_backend "the headers of ${backend}, or ${compiler}, are missing")
    return()
  endif()
  add_library(stand_in_${backend} MODULE stand_in/core.c stand_in/${backend}.c)
  set_target_properties(stand_in_${backend} PROPERTIES OUTPUT_NAME ${runtime} SUFFIX .so.stand-in
    C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(stand_in_${backend} SYSTEM PRIVATE ${headers})
  target_compile_definitions(stand_in_${backend} PRIVATE ${ARGN})
  tilepool_add_test(${backend}_backend SOURCES gpu_backend.c LIBRARIES tilepool_test_helpers
    ARGS ${backend} ${chip} $<TARGET_FILE:stand_in_${backend}>
         TILEPOOL_${compiler}_LIBRARY ${TILEPOOL_TEST_${compiler}}
    LABELS vendor)
  target_compile_definitions(test_${backend}_backend PRIVATE
    TILEPOOL_COMMAND="$<TARGET_FILE:tilepool_command>")
  add_dependencies(test_${backend}_backend stand_in_${backend} tilepool_command)
endfunction()

add_backend_test(hip gfx90a amdhip64 "${tilepool_hip_headers}" HIPRTC __HIP_PLATFORM_AMD__)
add_backend_test(cuda sm_90 cuda "${tilepool_cuda_headers}" NVRTC)

set(toolkit ${CMAKE_CURRENT_BINARY_DIR}/toolkit)
tilepool_add_test(nvrtc_choice SOURCES nvrtc_choice.c LIBRARIES tilepool_test_helpers
  ENVIRONMENT CUDA_PATH=${toolkit})
foreach(major 12 13)
  add_library(stand_in_nvrtc_${major} MODULE stand_in/nvrtc.c)
  set_target_properties(stand_in_nvrtc_${major} PROPERTIES OUTPUT_NAME nvrtc SUFFIX .so.${major}
    C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${toolkit}/lib)
  target_compile_definitions(stand_in_nvrtc_${major} PRIVATE MAJOR=${major})
  add_dependencies(test_nvrtc_choice stand_in_nvrtc_${major})
endforeach()
