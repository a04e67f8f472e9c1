target_sources(tilepool_runtime PRIVATE context.c plan.c run.c tuning.c)
