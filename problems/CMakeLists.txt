target_sources(tilepool_core PRIVATE error.c)
