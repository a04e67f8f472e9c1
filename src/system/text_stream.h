/* A string of any length, which is written as a file is. */
#ifndef TP_TEXT_STREAM_H
#define TP_TEXT_STREAM_H

#include <stdio.h>
#include <tilepool/tilepool.h>

typedef struct tp_text_stream {
    FILE *out;
    char *text; /* is up to date after fflush(out) */
    size_t size;
} tp_text_stream;

tilepool_status tp_text_stream_open(tp_text_stream *stream);

/* If `status` is TILEPOOL_OK and all was written, hands over the text, which the caller frees.
 * Otherwise it frees the text and returns the failure. */
tilepool_status tp_text_stream_close(tp_text_stream *stream, tilepool_status status, char **text);

#endif
