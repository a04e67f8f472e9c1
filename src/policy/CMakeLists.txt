file(GLOB pipelines CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/pipeline/*/*host.c)
target_sources(tilepool_core PRIVATE ${pipelines} candidates.c choice.c generic_keys.c
  launches.c pipelines.c recompute.c schedule.c sizes.c stored_choice.c)
