/* A text stream, line by line. Lines end in LF, CRLF or CR. */
#ifndef GB_IO_LINES_H
#define GB_IO_LINES_H

#include "io/stream.h"

/* Start one as {.stream = stream}. */
typedef struct {
    gb_stream *stream;
    int64_t number;    /* of the latest line, counting from 1 */
    bool keeps_start;  /* while this is set, gb_lines_rewind works, on a pipe too */
    size_t next, size; /* within the buffer */
    size_t capacity;
    char *buffer;
    bool has_ended;
    bool ends_in_number; /* the last line does, with no line end after it */
} gb_lines;

typedef struct {
    const char *text; /* valid until the next call; NULL after the last line */
    size_t length;    /* without the line's end; no NUL need follow */
} gb_line;

/* Drops UTF-8 byte-order marks, which joined files have on later lines too, and refuses what is not
 * text. */
gb_status gb_lines_next(gb_lines *lines, gb_line *line);
void gb_lines_rewind(gb_lines *lines);
void gb_lines_free(gb_lines *lines);

/* Fails once too many lines have been passed over since the one of that number. */
gb_status gb_lines_check_gap(const gb_lines *lines, int64_t since);

/* Appends how many comments were skipped, and a doubt about the last number, if any. */
void gb_lines_describe(const gb_lines *lines, int64_t comments, char note[GB_NOTE_SIZE]);

/* GB_BAD_INPUT, as "PATH:LINE: cause". The arguments may include gb_error_message(). */
gb_status gb_fail_at(const char *path, int64_t line, const char *format, ...) GB_PRINTF(3, 4);

/* A small file, whole: unpacked, without a byte-order mark, and with LF after every line. The
 * caller frees the text, which is NULL after a failure. */
gb_status gb_read_text_file(const char *path, size_t limit, char **text);

typedef struct {
    char text[48];
} gb_excerpt;

/* The start of a file's text as one line of valid UTF-8, for a message. */
gb_excerpt gb_excerpt_of(const char *text);

#endif
