file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/tile/*.h ${PROJECT_SOURCE_DIR}/pipeline/*.h)
list(FILTER files EXCLUDE REGEX "^pipeline/.*/host\\.h$")
list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE paths)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/kernel_text.c)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${files}" -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${paths} embed.cmake
  COMMENT "Embedding the kernel text"
  VERBATIM)
add_custom_target(tilepool_kernel_text DEPENDS ${embedded})
add_dependencies(tilepool_core tilepool_kernel_text)
target_sources(tilepool_core PRIVATE
  generator.c name.c operations.c own_text.c prelude.c ${embedded})
