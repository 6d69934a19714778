/* The bytes of a file or pipe, decompressed on the way. */
#ifndef GB_IO_STREAM_H
#define GB_IO_STREAM_H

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

/* Refuses a file without contents. Close the stream whether or not this succeeds. */
gb_status gb_stream_open(const char *path, gb_stream *stream);
/* The same for one file in a zip archive. */
gb_status gb_stream_open_member(const char *path, const char *member, gb_stream *stream);

/* Adds the names of those files to an array that frees them. */
gb_status gb_list_members(const char *path, GPtrArray *names);

void gb_stream_close(gb_stream *stream);

/* Gives fewer bytes than asked for only at the end, by which all checksums have been verified. */
gb_status gb_stream_read(gb_stream *stream, void *bytes, size_t size, size_t *got);

/* Fails if the stream ends first; `what` names the part that is cut short. */
gb_status gb_stream_read_all(gb_stream *stream, void *bytes, size_t size, const char *what);

/* Checksums come after the data, so damage shows first as nonsense. After a reader has failed,
 * this reads on and puts the true cause in its place if there is one. */
void gb_stream_blame_damage(gb_stream *stream);

#endif
