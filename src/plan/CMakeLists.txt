target_sources(tilepool_runtime PRIVATE context.c devices.c plan.c run.c tuning.c)
