add_subdirectory(adapters)

add_executable(first_pooling first_pooling.c)
set_target_properties(first_pooling PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
target_link_libraries(first_pooling PRIVATE tilepool::tilepool)
tilepool_register_test(example_first_pooling COMMAND first_pooling)
set_tests_properties(example_first_pooling PROPERTIES PASS_REGULAR_EXPRESSION "^6 8\n14 16\n$")
add_subdirectory(hip)
