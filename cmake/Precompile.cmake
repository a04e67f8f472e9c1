# Kernels ahead of time. This file is installed with the package.

# Where ROCm is looked for, before the system's own folders.
macro(_tilepool_find_in_rocm what variable name suffix)
  cmake_language(CALL find_${what} ${variable} ${name} PATH_SUFFIXES ${suffix}
    HINTS ${ROCM_PATH} ENV ROCM_PATH ENV HIP_PATH /opt/rocm)
endmacro()

# Sets `result` to whether hipcc compiles for `chip`.
function(_tilepool_hipcc_knows chip result)
  string(MD5 id "${TILEPOOL_HIPCC} ${chip}")
  if(NOT DEFINED CACHE{TILEPOOL_HIPCC_STATUS_${id}})
    set(probe ${CMAKE_BINARY_DIR}/CMakeFiles/tilepool_probe)
    file(WRITE ${probe}.hip "extern \"C\" __attribute__((global)) void probe() {}\n")
    execute_process(
      COMMAND ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd ${TILEPOOL_HIPCC} --genco -nogpuinc
              --offload-arch=${chip} tilepool_probe.hip -o tilepool_probe.o
      WORKING_DIRECTORY ${CMAKE_BINARY_DIR}/CMakeFiles RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    set(TILEPOOL_HIPCC_STATUS_${id} "${status}" CACHE INTERNAL "")
  endif()
  string(COMPARE EQUAL "${TILEPOOL_HIPCC_STATUS_${id}}" 0 known)
  set(${result} ${known} PARENT_SCOPE)
endfunction()

# Sets `result` to the chips that follow it, or else to those of GPU_TARGETS, or else to the default
# ones that hipcc knows. `none` stands for no chip.
function(_tilepool_gpu_chips result)
  _tilepool_find_in_rocm(program TILEPOOL_HIPCC hipcc bin)
  set(asked ${ARGN})
  if(NOT asked)
    set(asked ${GPU_TARGETS})
  endif()
  # Kernels are built for any setting of features such as :xnack-.
  string(TOLOWER "${asked}" asked)
  string(REGEX REPLACE ":[a-z]+[-+]" "" asked "${asked}")
  string(REGEX MATCHALL "[^;, ]+" wanted "${asked}")
  if(NOT wanted)
    set(wanted gfx90a gfx942 gfx1100)
  endif()
  list(REMOVE_ITEM wanted none)
  list(REMOVE_DUPLICATES wanted)
  set(chips "")
  foreach(chip ${wanted})
    set(known FALSE)
    if(TILEPOOL_HIPCC AND chip MATCHES "^gfx[0-9a-f]+$")
      _tilepool_hipcc_knows(${chip} known)
    endif()
    if(known)
      list(APPEND chips ${chip})
    elseif(asked AND TILEPOOL_HIPCC)
      message(FATAL_ERROR "tilepool: GPU_TARGETS has ${chip}, which is not one chip that "
                          "${TILEPOOL_HIPCC} can compile for")
    elseif(asked)
      message(FATAL_ERROR "tilepool: GPU_TARGETS has ${chip}, but hipcc was not found: set ROCM_PATH")
    endif()
  endforeach()
  set(${result} ${chips} PARENT_SCOPE)
endfunction()

# Adds the rule for `folder`/table.o. What follows `chips` goes to the tool.
function(_tilepool_add_table symbol folder lists chips)
  set(flags ${ARGN})
  set(cc ${CMAKE_C_COMPILER} ${CMAKE_C_COMPILER_ARG1})
  if(CMAKE_C_COMPILER_TARGET AND CMAKE_C_COMPILER_ID MATCHES Clang)
    list(APPEND cc --target=${CMAKE_C_COMPILER_TARGET})
  endif()
  if(CMAKE_C_COMPILER AND CMAKE_SYSROOT)
    list(APPEND cc --sysroot=${CMAKE_SYSROOT})
  endif()
  foreach(word ${cc})
    string(STRIP "${word}" word)
    list(APPEND flags --cc=${word})
  endforeach()
  if(chips MATCHES gfx)
    list(APPEND flags --hipcc=${TILEPOOL_HIPCC})
    _tilepool_find_in_rocm(path TILEPOOL_ROCPRIM_INCLUDE_DIR rocprim/rocprim.hpp include)
    if(TILEPOOL_ROCPRIM_INCLUDE_DIR)
      list(APPEND flags --rocprim=${TILEPOOL_ROCPRIM_INCLUDE_DIR})
    else()
      message(STATUS "tilepool: left out rocPRIM: it was not found (librocprim-dev)")
    endif()
  endif()
  list(JOIN chips ", " names)
  message(STATUS "tilepool: precompiling ${symbol} for ${names}")
  list(TRANSFORM chips PREPEND --chip=)
  add_custom_command(OUTPUT ${folder}/table.o
    COMMAND tilepool::precompile --name=${symbol} --folder=${folder} ${chips} ${flags} ${lists}
    DEPENDS tilepool::precompile ${lists} COMMENT "Building the table ${symbol}" USES_TERMINAL VERBATIM)
endfunction()

# tilepool_precompile(NAME LISTS file... [GPU_TARGETS chip...] [NO_CPU])
# Makes the static library NAME from problem lists. Its header NAME.h declares the table NAME.
function(tilepool_precompile name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_CPU" "" "LISTS;GPU_TARGETS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_LISTS OR NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "usage: tilepool_precompile(C_IDENTIFIER LISTS file... "
                        "[GPU_TARGETS chip...] [NO_CPU])")
  endif()
  set(lists "")
  foreach(list IN LISTS arg_LISTS)
    cmake_path(ABSOLUTE_PATH list)
    list(APPEND lists ${list})
  endforeach()
  _tilepool_gpu_chips(chips ${arg_GPU_TARGETS})
  if(NOT arg_NO_CPU)
    list(PREPEND chips cpu)
  endif()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.kernels)
  _tilepool_add_table(${name} ${folder} "${lists}" "${chips}")
  file(CONFIGURE OUTPUT ${folder}/include/${name}.h CONTENT [[
#pragma once
#include <tilepool/tilepool.h>
#ifdef __cplusplus
extern "C" const tilepool_kernel_table @name@;
#else
extern const tilepool_kernel_table @name@;
#endif
]])
  add_library(${name} STATIC ${folder}/table.o)
  foreach(language HIP CXX C)
    if(CMAKE_${language}_COMPILER_LOADED)
      set_target_properties(${name} PROPERTIES LINKER_LANGUAGE ${language})
    endif()
  endforeach()
  target_include_directories(${name} INTERFACE ${folder}/include)
  target_link_libraries(${name} INTERFACE m)
endfunction()
