/* The bytes of a file or pipe, decompressed on the way, and its lines. */
#ifndef GB_IO_LINES_H
#define GB_IO_LINES_H

#include "io/input.h"

typedef struct {
    const char *path;
    const char *compression; /* NULL for none */
    bool is_mappable;        /* a regular file without compression */
    int descriptor;
    int64_t file_bytes;
    int64_t position; /* bytes handed out so far */
    char start[64];   /* the first of them, then a NUL, to tell formats by */
    size_t start_bytes;
    bool has_failed;
    struct gb_decoder *decoder;
} gb_stream;

/* Refuses a file without contents. Close the stream whether or not these succeed. */
gb_status gb_stream_open(const char *path, gb_stream *stream);
void gb_stream_close(gb_stream *stream);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gb_stream, gb_stream_close)

/* Opens a member of a zip archive. Without one, it adds all their names to the list instead. */
gb_status gb_stream_open_zip(const char *path, const char *member, GPtrArray *names,
                             gb_stream *stream);

/* Gives fewer bytes than asked for only at the end, by which all checksums have been verified. */
gb_status gb_stream_read(gb_stream *stream, void *bytes, size_t size, size_t *got);

/* Fails if the stream ends first; `what` names the part that is cut short. */
gb_status gb_stream_read_all(gb_stream *stream, void *bytes, size_t size, const char *what);

/* Checksums come after the data, so damage shows first as nonsense. After a reader has failed,
 * this reads on and puts the true cause in its place if there is one. */
void gb_stream_blame_damage(gb_stream *stream);

/* ---- Text, whose lines end in LF, CRLF or CR ---- */

/* Start one as {.stream = stream}. */
typedef struct {
    gb_stream *stream;
    int64_t number;   /* of the latest line, counting from 1 */
    bool keeps_start; /* while this is set, number and next may go back to 0, on a pipe too */
    GString *buffer;
    size_t next; /* within it */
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
void gb_lines_free(gb_lines *lines);

/* Fails once too many lines have been passed over since the one of that number. */
gb_status gb_lines_check_gap(const gb_lines *lines, int64_t since);

/* Appends how many comments were skipped, and a doubt about the last number, if any. */
void gb_lines_describe(const gb_lines *lines, int64_t comments, char note[GB_NOTE_SIZE]);

/* GB_BAD_INPUT, as "PATH:LINE: cause", or without a line of 0. The arguments may include
 * gb_error_message(). */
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
