target_sources(tilepool_core PRIVATE file.c fork.c library.c process.c wait.c)
