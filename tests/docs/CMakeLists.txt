tilepool_register_test(docs_code COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/excerpts.sh ${PROJECT_SOURCE_DIR}
  README.md docs/building.md docs/c-api.md)
