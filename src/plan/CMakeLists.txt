target_sources(tilepool_runtime PRIVATE context.c devices.c load.c plan.c run.c tuning.c)
