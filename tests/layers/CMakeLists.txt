tilepool_register_test(no_circles COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/circles.sh ${PROJECT_SOURCE_DIR})
tilepool_register_test(pipelines_keep_to_their_folders COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/names.sh ${PROJECT_SOURCE_DIR})
