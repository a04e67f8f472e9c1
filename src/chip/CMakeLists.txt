target_sources(tilepool_core PRIVATE chip.c)
