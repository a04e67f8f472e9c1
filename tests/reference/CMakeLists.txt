tilepool_add_test(reference SOURCES reference.c LIBRARIES tilepool_reference)
