foreach(name descriptors ignored lines lists)
  tilepool_add_test(${name} SOURCES ${name}.c)
endforeach()
target_compile_definitions(test_lists PRIVATE LISTS="${CMAKE_CURRENT_SOURCE_DIR}/lists")
