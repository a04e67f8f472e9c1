/* Copies the public structs, which begin with their own size. That size lets a program and a
 * library of different releases work together, each with the fields that it knows. */
#ifndef TP_SIZED_H
#define TP_SIZED_H

#include <tilepool/tilepool.h>

/* The bytes of a struct up to and including `field`. */
#define TP_SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

/* Copies a size-first struct of any release into this release's, zeroing the fields it lacks.
 * Refuses a size below `first_size`, that of the first release, and unknown fields that are set. */
tilepool_status tp_read_sized(const char *name, const void *given, size_t first_size, void *copy,
                              size_t size);

/* Copies the other way. It fills in the fields that the caller's struct and this release's both
 * have. */
tilepool_status tp_write_sized(const char *name, void *given, size_t first_size, const void *own,
                               size_t size);

#endif
