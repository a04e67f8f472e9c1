#ifndef TP_PYTHON_INDICES_H
#define TP_PYTHON_INDICES_H

#include "problems/job.h"

/* Runs tp_indices_check on the threads that the unpooling will have. */
tilepool_status tp_indices_check_in_parallel(const tp_job *job, const void *indices);

#endif
