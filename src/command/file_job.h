/* A job whose tensors are .npy files: the steps that run, grad and unpool share. */
#ifndef TP_FILE_JOB_H
#define TP_FILE_JOB_H

#include "src/command/bounds_files.h"
#include "src/command/command.h"
#include "src/command/npy.h"
#include "src/harness/harness.h"

/* Initialise it with the request and that request's flags. It must not move afterwards. */
typedef struct tp_file_job {
    tp_request *request;
    tp_flags flags;          /* with what the files say added */
    tp_npy file[TP_BUFFERS]; /* to read, if it has a path; that of the result is --prior */
    tp_bounds_files bounds;
    tp_text shape, mask_shape;
    tp_described_job described;
    tp_harness harness;
} tp_file_job;

/* Each opens a file, and takes its shape or its type as a flag. */
tilepool_status tp_file_job_open_x(tp_file_job *work, const char *path);
tilepool_status tp_file_job_open_indices(tp_file_job *work, const char *path);

/* Makes the job, of the type of the file `typed` unless --type is given. Opens --mask and --prior,
 * and reads the ranges or boxes. */
tilepool_status tp_file_job_describe(tp_file_job *work, tp_buffer typed);

/* Reads the files, runs the job and writes the results. */
tilepool_status tp_file_job_run(tp_file_job *work);

void tp_file_job_close(tp_file_job *work);

#endif
