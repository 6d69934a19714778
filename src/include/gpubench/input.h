/* A case's input. It lives in a mapped file, so that worker processes share it without a copy. */
#ifndef GPUBENCH_INPUT_H
#define GPUBENCH_INPUT_H

#include <gpubench/array.h>
#include <gpubench/status.h>

typedef struct {
    gb_array array;
    int descriptor; /* the user's file, or an anonymous one */
    void *mapping;  /* from the file's first byte; array.data points into it */
    size_t mapped_bytes;
    bool is_users_file; /* its pages can be dropped, so it may be larger than memory */
} gb_input;

/* Zeroed, writable memory of that shape. GB_UNSUPPORTED says how much it needs if it cannot fit. */
gb_status gb_input_new(gb_array shape, gb_input *input);

/* Accepts a zeroed gb_input too. */
void gb_input_free(gb_input *input);

/* Whether a table of text has a row of names above its values. */
typedef enum { GB_HEADER_AUTO, GB_HEADER_YES, GB_HEADER_NO } gb_header;

typedef struct {
    const char *path;
    gb_type type;       /* GB_F32 or GB_F64, which values are rounded to, or GB_I32 */
    const char *ignore; /* columns to leave out: first, last, names or numbers; may be NULL */
    bool finite_only;   /* refuse NaN and infinities, naming where they stand */
    bool as_vector;     /* all the values, dense and row after row; an .npy may have any rank */
    /* A column of classes, as text or numbers; may be NULL. They are numbered from 0 as they first
     * appear, and become the last column of a dense matrix. */
    const char *label;
    gb_input *class_names; /* gets their labels as text, a line for each; may be NULL */
    gb_header header;
    bool skips_missing;     /* leave out the rows that have a gap or a NaN */
    bool keeps_whole_exact; /* refuse a whole number that f64 would round */
    const char *array;      /* which one of an .npz; may be NULL if it has only one */
    void *reserved[1];
} gb_read_request;

enum { GB_NOTE_SIZE = 1024, GB_MAX_CLASSES = 65536 };

/* Reads a matrix with one row per record, from any format that gpubench knows. An uncompressed
 * binary file of the requested type is mapped and keeps its strides. The note says in one line
 * how the file was read. */
gb_status gb_input_read(const gb_read_request *request, gb_input *input, char note[GB_NOTE_SIZE]);

#endif
