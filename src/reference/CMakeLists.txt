add_library(tilepool_reference STATIC bounds.c compare.c element.c exact.c reference.c roi.c)
target_link_libraries(tilepool_reference PUBLIC tilepool_static m)
