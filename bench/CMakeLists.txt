add_executable(tilepool_bench_planning planning.c)
set_target_properties(tilepool_bench_planning PROPERTIES
  OUTPUT_NAME planning RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_link_libraries(tilepool_bench_planning PRIVATE tilepool_static)

add_executable(tilepool_bench_busy busy.c)
set_target_properties(tilepool_bench_busy PROPERTIES
  OUTPUT_NAME busy RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_link_libraries(tilepool_bench_busy PRIVATE tilepool_harness)

add_executable(tilepool_bench_extras extras.c)
set_target_properties(tilepool_bench_extras PROPERTIES
  OUTPUT_NAME extras RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_link_libraries(tilepool_bench_extras PRIVATE tilepool_harness)

add_executable(tilepool_bench_survey kernels/survey.c)
set_target_properties(tilepool_bench_survey PROPERTIES
  OUTPUT_NAME survey RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_link_libraries(tilepool_bench_survey PRIVATE tilepool_harness)

add_executable(tilepool_bench_census kernels/census.c)
set_target_properties(tilepool_bench_census PROPERTIES
  OUTPUT_NAME census RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_link_libraries(tilepool_bench_census PRIVATE tilepool_harness)

find_program(TILEPOOL_TEST_PYTHON python3)
if(TILEPOOL_TEST_PYTHON AND TILEPOOL_TEST_CLANG)
  tilepool_register_test(kernel_report LABELS compile
    COMMAND ${TILEPOOL_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/kernels/report.py --check
            --build ${PROJECT_BINARY_DIR} --clang ${TILEPOOL_TEST_CLANG})
else()
  tilepool_skip_test(kernel_report "python3 or a recent clang is missing" LABELS compile)
endif()
