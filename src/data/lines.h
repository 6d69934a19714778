/* A text stream, line by line. Lines end in LF, CRLF or CR. */
#ifndef GB_DATA_LINES_H
#define GB_DATA_LINES_H

#include "data/stream.h"

/* Start one as {.stream = stream}. */
typedef struct {
    gb_stream *stream;
    int64_t number;    /* of the latest line, counting from 1 */
    bool keeps_start;  /* while this is set, gb_lines_rewind works, on a pipe too */
    size_t next, size; /* within the buffer */
    size_t capacity;
    char *buffer;
    bool has_ended;
} gb_lines;

typedef struct {
    const char *text; /* valid until the next call; NULL after the last line */
    size_t length;    /* without the line's end; no NUL need follow */
} gb_line;

/* Drops a UTF-8 byte-order mark, and refuses what is not text. */
gb_status gb_lines_next(gb_lines *lines, gb_line *line);
void gb_lines_rewind(gb_lines *lines);
void gb_lines_free(gb_lines *lines);

#endif
