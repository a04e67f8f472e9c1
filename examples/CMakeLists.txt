add_subdirectory(adapters)

foreach(name first_pooling masked_mean packed_mean roi_align)
  add_executable(${name} ${name}.c)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
  target_link_libraries(${name} PRIVATE tilepool::tilepool)
  tilepool_register_test(example_${name} COMMAND ${name})
endforeach()
set_tests_properties(example_first_pooling PROPERTIES PASS_REGULAR_EXPRESSION "^6 8\n14 16\n$")
set_tests_properties(example_masked_mean PROPERTIES PASS_REGULAR_EXPRESSION "^3 0\n4\\.5 6\n$")
set_tests_properties(example_packed_mean PROPERTIES
  PASS_REGULAR_EXPRESSION "^3 5\n4\\.5 6\n1\\.5 6\n$")
set_tests_properties(example_roi_align PROPERTIES
  PASS_REGULAR_EXPRESSION "^2\\.5 3\\.5\n6\\.5 7\\.5\n$")
add_subdirectory(hip)
