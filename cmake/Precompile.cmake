# Kernels ahead of time. This file is installed with the package.

include(${CMAKE_CURRENT_LIST_DIR}/AmdCompiler.cmake)

# Adds the rule for `folder`/table.o. What follows `chips` goes to the tool.
function(_tilepool_add_table symbol folder lists chips)
  set(flags ${ARGN})
  set(op_file ${ARGN})
  list(FILTER op_file INCLUDE REGEX "^--op-file=")
  list(TRANSFORM op_file REPLACE "^--op-file=" "")
  set(cc ${CMAKE_C_COMPILER_LAUNCHER} ${CMAKE_C_COMPILER} ${CMAKE_C_COMPILER_ARG1})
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
    set(hipcc ${TILEPOOL_HIP_COMPILER} ${TILEPOOL_HIP_COMPILER_FLAGS})
    list(TRANSFORM hipcc PREPEND --hipcc=)
    list(APPEND flags ${hipcc})
    list(GET chips -1 chip)
    _tilepool_rocprim(${chip} rocprim)
    if(rocprim)
      list(APPEND flags --rocprim=${rocprim})
    endif()
  endif()
  list(JOIN chips ", " names)
  message(STATUS "tilepool: precompiling ${symbol} for ${names}")
  list(TRANSFORM chips PREPEND --chip=)
  add_custom_command(OUTPUT ${folder}/table.o
    COMMAND tilepool::precompile --name=${symbol} --folder=${folder} ${chips} ${flags} ${lists}
    DEPENDS tilepool::precompile ${lists} ${op_file}
    COMMENT "Building the table ${symbol}" USES_TERMINAL VERBATIM)
endfunction()

# tilepool_precompile(NAME LISTS file... [OP_FILE file] [GPU_TARGETS chip...] [NO_CPU])
# Makes the static library NAME from problem lists. Its header NAME.h declares the table NAME, and
# with OP_FILE that file's text as NAME_op_source.
function(tilepool_precompile name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_CPU" "OP_FILE" "LISTS;GPU_TARGETS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_LISTS OR "OP_FILE" IN_LIST arg_KEYWORDS_MISSING_VALUES
     OR NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "usage: tilepool_precompile(C_IDENTIFIER LISTS file... [OP_FILE file] "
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
  set(op_flag "")
  set(op_source "")
  if(DEFINED arg_OP_FILE)
    cmake_path(ABSOLUTE_PATH arg_OP_FILE)
    set(op_flag --op-file=${arg_OP_FILE})
    set(op_source "extern const char ${name}_op_source[];\n")
  endif()
  _tilepool_add_table(${name} ${folder} "${lists}" "${chips}" ${op_flag})
  file(CONFIGURE OUTPUT ${folder}/include/${name}.h CONTENT [[
#pragma once
#include <tilepool/tilepool.h>
#ifdef __cplusplus
extern "C" {
#endif
extern const tilepool_kernel_table @name@;
@op_source@#ifdef __cplusplus
}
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
