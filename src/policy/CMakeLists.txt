target_sources(tilepool_core PRIVATE arguments.c candidates.c chip.c choice.c cpu_choice.c generic.c gpu_choice.c launch.c numerics.c packs.c pass.c route.c scan.c schedule.c stage.c stage_choice.c)
