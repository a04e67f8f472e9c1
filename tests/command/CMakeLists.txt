foreach(part command bounds check features layouts outputs plan warnings)
  string(REPLACE command_command command name command_${part})
  tilepool_add_test(${name} SOURCES ${part}.c scratch.c LIBRARIES tilepool_harness
    ARGS $<TARGET_FILE:tilepool_command>
    ENVIRONMENT TILEPOOL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernels REAL_CC=${CMAKE_C_COMPILER})
  target_compile_definitions(test_${name} PRIVATE
    FAULTY_CC="${CMAKE_CURRENT_SOURCE_DIR}/faulty_cc.sh"
    RELEASED_TUNING="${PROJECT_SOURCE_DIR}/tests/api/1.1/tuning.txt")
  add_dependencies(test_${name} tilepool_command)
endforeach()
