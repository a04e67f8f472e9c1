# Puts the kernel text into compile_commands.json, for editors and clang-tidy. Each file is there
# once for each direction, with the prelude of a sample kernel. The objects are never built.
if(CMAKE_CROSSCOMPILING)
  return()
endif()
add_executable(tilepool_sample_prelude sample_prelude.c)
target_link_libraries(tilepool_sample_prelude PRIVATE tilepool_harness)

# The files after `pipelines` get the first one's prelude, with the constants of the rest.
function(add_with_prelude name pipelines)
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE C)
  foreach(direction forward backward)
    set(target tilepool_text_${name}_${direction})
    set(prelude ${CMAKE_CURRENT_BINARY_DIR}/${name}_${direction}.h)
    add_custom_command(OUTPUT ${prelude} DEPENDS tilepool_sample_prelude
                       COMMAND tilepool_sample_prelude ${prelude} ${direction} ${pipelines} VERBATIM)
    list(APPEND preludes ${prelude})
    add_library(${target} OBJECT EXCLUDE_FROM_ALL ${ARGN})
    # A file may declare what the pipeline that includes it defines.
    target_compile_options(${target} PRIVATE
      -xc-header -Wno-psabi -Wno-undefined-internal -include ${prelude})
  endforeach()
  set(preludes ${preludes} PARENT_SCOPE)
endfunction()

file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/pipeline/*/kernel.h)
foreach(kernel ${kernels})
  cmake_path(GET kernel PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.h)
  list(REMOVE_ITEM files ${folder}/host.h)
  file(GLOB gpu_files CONFIGURE_DEPENDS ${folder}/gpu_*.h)
  if(gpu_files)
    list(REMOVE_ITEM files ${gpu_files})
    add_with_prelude(${name}_gpu gpu:${name} ${gpu_files})
  endif()
  add_with_prelude(${name} ${name} ${files})
endforeach()
add_with_prelude(roi_table roi/table ${PROJECT_SOURCE_DIR}/pipeline/roi/table/kernel.h)
file(GLOB_RECURSE files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tile/*.h)
# These never stand alone in C; clang-tidy sees those that a sample includes.
list(FILTER files EXCLUDE REGEX "/tile/(entry_|ops/|shim/|vector_struct)[^/]*$")
file(GLOB bands ${PROJECT_SOURCE_DIR}/tile/cpu/band*.h)
file(GLOB boxes ${PROJECT_SOURCE_DIR}/tile/cpu/box*.h)
list(REMOVE_ITEM files ${bands} ${boxes})
add_with_prelude(band_layer strip ${bands})
add_with_prelude(box_layer box ${boxes})
add_with_prelude(layer "patch;tile;gpu:scan" ${files})
add_custom_target(tilepool_sample_preludes ALL DEPENDS ${preludes})
