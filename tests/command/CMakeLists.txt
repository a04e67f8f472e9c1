tilepool_add_test(command SOURCES command.c scratch.c ARGS $<TARGET_FILE:tilepool_command>
  ENVIRONMENT TILEPOOL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernels)
add_dependencies(test_command tilepool_command)
