target_sources(tilepool_core PRIVATE file.c library.c process.c)
