target_sources(tilepool_runtime PRIVATE
  context.c cost.c create.c devices.c load.c run.c same_bits.c tiering.c tuning.c)
