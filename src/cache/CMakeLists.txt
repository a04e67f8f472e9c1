target_sources(tilepool_runtime PRIVATE default_folder.c disk.c kernels.c nearest_key.c table.c)
