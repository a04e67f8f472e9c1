/* The ranges of --offsets, or of --starts and --ends, and the boxes of --boxes. */
#ifndef TP_BOUNDS_FILES_H
#define TP_BOUNDS_FILES_H

#include "src/command/command.h"
#include "src/harness/harness.h"

/* Initialise it to {0}, which is a request with none of those files. */
typedef struct tp_bounds_files {
    const char *path, *ends_path; /* the second only for --ends */
    int64_t count;
    int64_t *starts, *ends; /* with --offsets, `starts` has them all and `ends` is NULL */
    double *boxes;
    tp_text most; /* the value of --ranges or --max-boxes */
} tp_bounds_files;

/* Reads the files that the request names, and adds the flags that they imply. Those then borrow
 * from `files`. Free it even if this fails. */
tilepool_status tp_bounds_files_read(tp_bounds_files *files, const tp_request *request,
                                     tp_flags *flags);

/* Refuses bounds that do not fit the job's x. Boxes are first rounded to its bounds_type. */
tilepool_status tp_bounds_files_check(tp_bounds_files *files, const tp_job *job);

/* Gives the bounds, if there are any, to every later run of the harness. */
void tp_bounds_files_give(const tp_bounds_files *files, tp_harness *harness);

void tp_bounds_files_free(tp_bounds_files *files);

#endif
