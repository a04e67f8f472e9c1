tilepool_register_test(no_cycles COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cycles.sh ${PROJECT_SOURCE_DIR})
tilepool_register_test(pipelines_keep_to_their_folders COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/names.sh ${PROJECT_SOURCE_DIR})
