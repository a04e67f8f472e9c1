foreach(part command outputs warnings)
  string(REPLACE command_command command name command_${part})
  tilepool_add_test(${name} SOURCES ${part}.c scratch.c ARGS $<TARGET_FILE:tilepool_command>
    ENVIRONMENT TILEPOOL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernels)
  add_dependencies(test_${name} tilepool_command)
endforeach()
