/* The files of tile/ and pipeline/, which the build embeds. */
#ifndef TP_KERNEL_TEXT_H
#define TP_KERNEL_TEXT_H

typedef struct tp_embedded_file {
    const char *path; /* from the project's root */
    const char *text;
} tp_embedded_file;

extern const tp_embedded_file tp_kernel_files[]; /* ends with a NULL path */

#endif
