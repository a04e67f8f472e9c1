# The shell blocks take longer, and are the stage `docs` of .ci/run.
file(GLOB pages RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
tilepool_register_test(docs_code
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/excerpts.sh ${PROJECT_SOURCE_DIR} README.md ${pages})
tilepool_register_test(docs_checkers
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/checkers.sh ${PROJECT_SOURCE_DIR})
tilepool_add_test(docs_from_miopen SOURCES from_miopen.c)

# The pipeline that docs/architecture.md adds is in no list, so it is only compiled.
set(example ${PROJECT_SOURCE_DIR}/examples/pipeline)
add_library(tilepool_example_pipeline OBJECT ${example}/host.c)
target_link_libraries(tilepool_example_pipeline PRIVATE tilepool_harness)
if(NOT CMAKE_CROSSCOMPILING)
  tilepool_register_test(docs_pipeline
    COMMAND ${CMAKE_C_COMPILER} -fsyntax-only -xc-header -Werror=implicit-function-declaration
            -Wno-psabi -I${PROJECT_SOURCE_DIR} -DTP_ROWS=2
            -include ${PROJECT_BINARY_DIR}/tests/editor/span_forward.h ${example}/kernel.h)
endif()
