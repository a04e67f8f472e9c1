target_sources(tilepool_core PRIVATE arguments.c boxes.c patch_shape.c tile_shape.c tiling.c define.c divider.c from_job.c generic.c launch.c numerics.c packs.c pass.c roll.c teams.c window_map.c)
