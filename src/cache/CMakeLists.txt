target_sources(tilepool_runtime PRIVATE disk.c kernels.c miss.c table.c)
