# Kernels for a project's own build. This file is installed with the package.

# tilepool_launcher(NAME TARGET chip PROBLEM flag... [OP_FILE file] [TUNING file])
# Makes the interface library NAME, whose header NAME.h has the function NAME. The flags are those of
# a problem line, in one string or several.
function(tilepool_launcher name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TARGET;OP_FILE;TUNING" "PROBLEM")
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES OR NOT arg_TARGET OR NOT arg_PROBLEM
     OR NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "usage: tilepool_launcher(C_IDENTIFIER TARGET chip PROBLEM flag... "
                        "[OP_FILE file] [TUNING file]), with one chip")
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
  # A launcher serves any setting of features such as :xnack-.
  string(REGEX REPLACE ":[a-z]+[-+]" "" chip "${arg_TARGET}")

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.launcher)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${folder}/${name}.h
    COMMAND tilepool::command gen ${flags} --target=${chip} --launcher=${name} > ${name}.part
    COMMAND ${CMAKE_COMMAND} -E rename ${name}.part ${name}.h
    DEPENDS tilepool::command ${files} WORKING_DIRECTORY ${folder}
    COMMENT "Generating the launcher ${name} for ${chip}" VERBATIM)
  add_library(${name} INTERFACE ${folder}/${name}.h)
  target_include_directories(${name} INTERFACE ${folder})
  target_link_libraries(${name} INTERFACE m)
endfunction()
