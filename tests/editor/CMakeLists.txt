# Puts the kernel text into compile_commands.json, for editors and clang-tidy. Each file gets the
# prelude of a sample kernel. The objects are never needed, so they are not built.
if(CMAKE_CROSSCOMPILING)
  return()
endif()
add_executable(tilepool_sample_prelude sample_prelude.c)
target_link_libraries(tilepool_sample_prelude PRIVATE tilepool_trial)
add_library(tilepool_kernel_files OBJECT EXCLUDE_FROM_ALL)

# The files after `pipelines` get the first one's prelude, with the constants of the rest.
function(add_with_prelude name pipelines)
  set(prelude ${CMAKE_CURRENT_BINARY_DIR}/${name}.h)
  add_custom_command(OUTPUT ${prelude} COMMAND tilepool_sample_prelude ${prelude} ${pipelines}
                     DEPENDS tilepool_sample_prelude VERBATIM)
  set(preludes ${preludes} ${prelude} PARENT_SCOPE)
  target_sources(tilepool_kernel_files PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES
    LANGUAGE C COMPILE_OPTIONS "-xc-header;-Wno-psabi;-include;${prelude}")
endfunction()

file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/pipeline/*/kernel.h)
foreach(kernel ${kernels})
  cmake_path(GET kernel PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.h)
  add_with_prelude(${name} ${name} ${files})
endforeach()
add_with_prelude(rolling strip ${PROJECT_SOURCE_DIR}/pipeline/roll.h)
file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tile/*.h)
list(FILTER files EXCLUDE REGEX "/(entry_.*|vector_struct)\\.h$") # these never stand alone in C
add_with_prelude(layer "patch;tile" ${files})
add_custom_target(tilepool_sample_preludes ALL DEPENDS ${preludes})
add_dependencies(tilepool_kernel_files tilepool_sample_preludes)
