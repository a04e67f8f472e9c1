tilepool_register_test(no_circles COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/circles.sh ${PROJECT_SOURCE_DIR})
