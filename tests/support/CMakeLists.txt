add_library(tilepool_test_support STATIC case.c devices.c)
target_include_directories(tilepool_test_support SYSTEM PRIVATE ${TILEPOOL_CMOCKA_INCLUDE_DIR})
target_link_libraries(tilepool_test_support PUBLIC tilepool_trial ${TILEPOOL_CMOCKA_LIBRARY})
