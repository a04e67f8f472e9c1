# The folders 1.0 and 1.1 hold files of those releases, and are never changed.
add_executable(test_release_1_0 1.0/program.c)
set_target_properties(test_release_1_0 PROPERTIES
  C_STANDARD 99 RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_include_directories(test_release_1_0 BEFORE PRIVATE 1.0)
target_link_libraries(test_release_1_0 PRIVATE tilepool_shared)
tilepool_register_test(release_1_0 COMMAND test_release_1_0
  ${CMAKE_CURRENT_SOURCE_DIR}/1.0/problems.txt ${CMAKE_CURRENT_SOURCE_DIR}/1.0/tuning.txt)

tilepool_register_test(exported_symbols COMMAND sh -c
  [["$0" -D --defined-only --format=just-symbols "$1" | LC_ALL=C sort | diff "$2" -]]
  ${CMAKE_NM} $<TARGET_FILE:tilepool_shared> ${CMAKE_CURRENT_SOURCE_DIR}/symbols.txt)
