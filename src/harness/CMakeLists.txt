add_library(tilepool_harness STATIC
  bounds.c fill.c own.c search.c sweep.c timing.c harness.c verify.c)
target_link_libraries(tilepool_harness PUBLIC tilepool_reference)
