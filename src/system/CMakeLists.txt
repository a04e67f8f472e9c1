target_sources(tilepool_core PRIVATE file.c fork.c library.c process.c text_stream.c wait.c)
