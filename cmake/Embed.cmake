# tilepool_embed(TARGET TABLE GLOBS pattern... [EXCLUDE regex] [HASH_FUNCTION name])
# Adds to TARGET the array TABLE, which holds the text of each file that the patterns match.
function(tilepool_embed target table)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "EXCLUDE;HASH_FUNCTION" "GLOBS")
  list(TRANSFORM arg_GLOBS PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${arg_GLOBS})
  if(arg_EXCLUDE)
    list(FILTER files EXCLUDE REGEX "${arg_EXCLUDE}")
  endif()
  list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE paths)
  set(embedded ${CMAKE_CURRENT_BINARY_DIR}/${table}.c)
  set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedFiles.cmake)
  add_custom_command(
    OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${files}" -DOUTPUT=${embedded}
            -DTABLE=${table} -DHASH_FUNCTION=${arg_HASH_FUNCTION} -P ${script}
    DEPENDS ${paths} ${script}
    COMMENT "Embedding ${table}"
    VERBATIM)
  add_custom_target(tilepool_embed_${table} DEPENDS ${embedded})
  add_dependencies(${target} tilepool_embed_${table})
  target_sources(${target} PRIVATE ${embedded})
endfunction()
