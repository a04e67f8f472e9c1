target_sources(tilepool_core PRIVATE
  block_shape.c error.c flags.c format.c ignored.c job.c list.c names.c overlap.c parse.c problem.c
  sized.c tensor.c text.c window.c)
