target_sources(tilepool_core PRIVATE arguments.c boxes.c cut.c define.c generic.c launch.c numerics.c packs.c pass.c roll.c)
