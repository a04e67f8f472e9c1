target_sources(tilepool_core PRIVATE generator.c inliner.c name.c operations.c own_text.c prelude.c)
tilepool_embed(tilepool_core tp_kernel_files GLOBS tile/*.h pipeline/*.h EXCLUDE "^pipeline/.*/host\\.h$"
  HASH_FUNCTION tp_kernel_text_hash)
