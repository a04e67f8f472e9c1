# The table of kernels inside the libraries.

if(TILEPOOL_PRECOMPILE AND CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "tilepool: a cross build can only precompile with CMAKE_CROSSCOMPILING_EMULATOR")
  set(TILEPOOL_PRECOMPILE OFF)
endif()
if(NOT TILEPOOL_PRECOMPILE)
  message(STATUS "tilepool: left out precompiled kernels, so planning needs a compiler")
  target_sources(tilepool_runtime PRIVATE src/cache/no_builtin_table.c)
  return()
endif()

set(tilepool_gpu_chips "")
if(TILEPOOL_HIP)
  _tilepool_gpu_chips(tilepool_gpu_chips)
endif()
if(NOT tilepool_gpu_chips)
  message(STATUS "tilepool: left out precompiled AMD kernels: they need GPU_TARGETS, and hipcc, "
                 "amdclang++ or a clang with ROCm's device libraries")
endif()

set(lists "")
foreach(list IN LISTS TILEPOOL_PROBLEM_LISTS)
  cmake_path(ABSOLUTE_PATH list)
  list(APPEND lists ${list})
endforeach()
set(chips cpu ${tilepool_gpu_chips})
set(folder ${PROJECT_BINARY_DIR}/kernels)
_tilepool_add_table(tp_builtin_kernels ${folder} "${lists}" "${chips}" --generic)

# One target owns the rule, or a parallel Make would run it for both libraries at once.
add_custom_target(tilepool_builtin_kernels DEPENDS ${folder}/table.o)
foreach(library tilepool_shared tilepool_static)
  target_sources(${library} PRIVATE ${folder}/table.o)
  add_dependencies(${library} tilepool_builtin_kernels)
endforeach()
