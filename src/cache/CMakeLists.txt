target_sources(tilepool_runtime PRIVATE default_folder.c disk.c kernels.c miss.c table.c)
