/* Joins the files of the library that a launcher runs into one text.
 *
 * Those are src/policy, src/pass, the host side of each pipeline in use, and what they call of
 * problems/. A HIP launcher compiles them as C++, so they keep to what clang takes in both
 * languages. The test launcher_every_pipeline sees to that. */
#ifndef TP_LAUNCHER_HOST_CODE_H
#define TP_LAUNCHER_HOST_CODE_H

#include "src/launcher/platform.h"

/* Writes the text with `prefix` before each of its names. Its entry points are tp_launcher_run and
 * tp_launcher_workspace of text/run.h. */
tilepool_status tp_write_host_code(FILE *out, const char *prefix,
                                   const tp_launcher_contents *contents,
                                   const tp_platform *platform);

#endif
