#include "src/system/text_stream.h"

#include "problems/error.h"

#include <stdbool.h>
#include <stdlib.h>

tilepool_status tp_text_stream_open(tp_text_stream *stream) {
    *stream = (tp_text_stream){0};
    stream->out = open_memstream(&stream->text, &stream->size);
    return stream->out ? TILEPOOL_OK : tp_fail(TILEPOOL_NO_MEMORY, "out of memory for source text");
}

tilepool_status tp_text_stream_close(tp_text_stream *stream, tilepool_status status, char **text) {
    const bool failed = ferror(stream->out);
    if (fclose(stream->out) != 0 || failed || !stream->text)
        status = tp_fail(TILEPOOL_NO_MEMORY, "out of memory for source text");
    if (status == TILEPOOL_OK)
        *text = stream->text;
    else
        free(stream->text);
    return status;
}
