file(GLOB files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tile/ops/*.h)
list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE paths)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/op_files.c)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${files}" -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${paths} embed.cmake
  COMMENT "Embedding the operations"
  VERBATIM)
add_custom_target(tilepool_op_files DEPENDS ${embedded})
add_dependencies(tilepool_core tilepool_op_files)
target_sources(tilepool_core PRIVATE
  block_shape.c bounds.c buffers.c ending.c error.c flag_values.c flags.c format.c ignored.c indices.c job.c
  list.c names.c op_file.c op_log.c op_mistakes.c operation.c overlap.c parse.c problem.c sized.c
  tensor.c text.c token.c types.c window.c window_flags.c ${embedded})
