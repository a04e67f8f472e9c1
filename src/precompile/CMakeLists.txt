add_executable(tilepool_precompile_tool main.c build.c collect.c link.c)
set_target_properties(tilepool_precompile_tool PROPERTIES
  OUTPUT_NAME tilepool-precompile EXPORT_NAME precompile)
target_link_libraries(tilepool_precompile_tool PRIVATE tilepool_core ${tilepool_system_libraries})
add_executable(tilepool::precompile ALIAS tilepool_precompile_tool)
install(TARGETS tilepool_precompile_tool EXPORT tilepool)
