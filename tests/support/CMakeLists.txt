add_library(tilepool_test_support STATIC case.c devices.c example.c)
target_compile_definitions(tilepool_test_support PRIVATE PROJECT_FOLDER="${PROJECT_SOURCE_DIR}")
target_include_directories(tilepool_test_support SYSTEM PRIVATE ${TILEPOOL_CMOCKA_INCLUDE_DIR})
target_link_libraries(tilepool_test_support PUBLIC tilepool_harness ${TILEPOOL_CMOCKA_LIBRARY})
