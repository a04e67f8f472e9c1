# Kernels for a project's own build. This file is installed with the package.

# Sets `result` to the chips that follow it, or else to those of GPU_TARGETS.
function(_tilepool_launcher_chips result name)
  set(asked ${ARGN})
  if(NOT asked)
    set(asked ${GPU_TARGETS})
  endif()
  string(TOLOWER "${asked}" asked)
  string(REGEX MATCHALL "[^;, ]+" chips "${asked}")
  if("native" IN_LIST chips)
    _tilepool_native_chips(native)
    list(APPEND chips ${native})
  endif()
  list(REMOVE_ITEM chips none native)
  if(NOT chips)
    message(FATAL_ERROR "tilepool_launcher(${name}) has no chip: give it a TARGET, or set GPU_TARGETS")
  endif()
  set(${result} ${chips} PARENT_SCOPE)
endfunction()

# Kernels are unusable unless they are optimised, in a debug build too. For a GPU this changes only
# the device code, and for a CPU gcc needs no flag, as the header has a pragma for it.
function(_tilepool_optimise_launcher name chips)
  set(is_clang "$<OR:$<COMPILE_LANGUAGE:HIP>,$<COMPILE_LANG_AND_ID:CXX,Clang>>")
  set(flags "SHELL:--start-no-unused-arguments -Xarch_device -O3 --end-no-unused-arguments")
  if(NOT chips MATCHES "^gfx")
    set(is_clang "$<COMPILE_LANG_AND_ID:C,Clang>")
    set(flags -O2)
    target_compile_options(${name} INTERFACE "$<$<COMPILE_LANG_AND_ID:C,GNU>:-Wno-psabi>")
  endif()
  set(is_optimised "$<CONFIG:Release,RelWithDebInfo,MinSizeRel>")
  target_compile_options(${name} INTERFACE "$<$<AND:${is_clang},$<NOT:${is_optimised}>>:${flags}>")
endfunction()

# tilepool_launcher(NAME [TARGET chip...] PROBLEM flag... [OP_FILE file] [TUNING file])
# Makes the interface library NAME, whose header NAME.h has the function NAME. The flags are those of
# a problem line, in one string or several.
function(tilepool_launcher name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OP_FILE;TUNING" "TARGET;PROBLEM")
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES OR NOT arg_PROBLEM
     OR NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "usage: tilepool_launcher(C_IDENTIFIER [TARGET chip...] PROBLEM flag... "
                        "[OP_FILE file] [TUNING file])")
  endif()
  string(REGEX MATCHALL "[^; \t\r\n]+" flags "${arg_PROBLEM}")
  # The build would not know of such a file, and CMake hands these marks to the shell as they are.
  if(flags MATCHES "--op[-_]file|--tuning|[<>|&]")
    message(FATAL_ERROR "tilepool_launcher(${name}): PROBLEM is the flags of one problem, and files "
                        "go after OP_FILE and TUNING")
  endif()
  set(files "")
  if(DEFINED arg_OP_FILE)
    cmake_path(ABSOLUTE_PATH arg_OP_FILE)
    list(APPEND flags --op-file=${arg_OP_FILE})
    list(APPEND files ${arg_OP_FILE})
  endif()
  if(DEFINED arg_TUNING)
    cmake_path(ABSOLUTE_PATH arg_TUNING)
    list(APPEND flags --tuning=${arg_TUNING})
    list(APPEND files ${arg_TUNING})
  endif()
  _tilepool_launcher_chips(chips ${name} ${arg_TARGET})
  list(JOIN chips "," targets)

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.launcher)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${folder}/${name}.h
    COMMAND tilepool::command gen ${flags} --target=${targets} --launcher=${name} > ${name}.part
    COMMAND ${CMAKE_COMMAND} -E rename ${name}.part ${name}.h
    DEPENDS tilepool::command ${files} WORKING_DIRECTORY ${folder}
    COMMENT "Generating the launcher ${name} for ${targets}" VERBATIM)
  add_library(${name} INTERFACE ${folder}/${name}.h)
  target_include_directories(${name} INTERFACE ${folder})
  target_link_libraries(${name} INTERFACE m)
  _tilepool_optimise_launcher(${name} "${chips}")
endfunction()
