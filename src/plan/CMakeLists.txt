target_sources(tilepool_runtime PRIVATE context.c create.c devices.c load.c run.c tuning.c)
