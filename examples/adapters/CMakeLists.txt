# Each example is also a test of what it prints.
function(adapter_example name prints)
  add_executable(example_${name} ${name}.c)
  set_target_properties(example_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(example_${name} PRIVATE tilepool::tilepool)
  tilepool_register_test(example_${name} COMMAND example_${name})
  set_tests_properties(example_${name} PROPERTIES PASS_REGULAR_EXPRESSION "^${prints}\n$")
endfunction()

adapter_example(ck_tile "7 at 1, 9 at 7")
adapter_example(ck_avg_pool3d_bwd "1 1 3 2 2 in 1 launch")
adapter_example(modular_max_pool "7 6 8")
adapter_example(modular_pool_shape "8x57x56x64")
adapter_example(ttnn "3 rows: 4 7 3")
