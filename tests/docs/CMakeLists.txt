# The shell blocks take longer, and are the stage `docs` of .ci/run.
file(GLOB pages RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
tilepool_register_test(docs_code
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/excerpts.sh ${PROJECT_SOURCE_DIR} README.md ${pages})
tilepool_register_test(docs_checkers
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/checkers.sh ${PROJECT_SOURCE_DIR})
tilepool_add_test(docs_from_miopen SOURCES from_miopen.c)
