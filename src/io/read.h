/* The parameters that say how a file is read, the same for every algorithm. */
#ifndef GB_IO_READ_H
#define GB_IO_READ_H

#include <gpubench/input.h>
#include <gpubench/params.h>

/* Rows for a table of gb_param. */
#define GB_FILE_PARAMS                                                                             \
    {.name = "ignore",                                                                             \
     .kind = GB_TEXT,                                                                              \
     .preset = "",                                                                                 \
     .scope = GB_FILE_ONLY,                                                                        \
     .help = "columns of the file to leave out: first, last, names or numbers"},                   \
        {.name = "header",                                                                         \
         .kind = GB_CHOICE,                                                                        \
         .choices = "auto, yes, no",                                                               \
         .preset = "auto",                                                                         \
         .scope = GB_FILE_ONLY,                                                                    \
         .is_optional = true,                                                                      \
         .help = "whether a table has a row of names above its values"},                           \
        {.name = "missing",                                                                        \
         .kind = GB_CHOICE,                                                                        \
         .choices = "stop, skip",                                                                  \
         .preset = "stop",                                                                         \
         .scope = GB_FILE_ONLY,                                                                    \
         .is_optional = true,                                                                      \
         .help = "skip leaves out the rows that have a gap or a NaN"},                             \
    {                                                                                              \
        .name = "array", .kind = GB_TEXT, .preset = "", .scope = GB_FILE_ONLY,                     \
        .is_optional = true, .help = "which array of an .npz file to read"                         \
    }

/* From those and `type`. Any type but f32 and i32 is read as f64. */
gb_read_request gb_file_request(const gb_values *values, const char *path);

/* Sets a GB_FILE_TYPE parameter that the user has not given to the narrowest of its choices that
 * holds the file's values. */
void gb_adopt_file_type(const gb_param *table, const char *path, gb_values *values);

/* What can be known of a file before it is read. */

typedef enum {
    GB_SMALL_INTEGERS, /* which both f32 and i32 hold */
    GB_F32_VALUES,
    GB_I32_VALUES,
    GB_WIDE_VALUES, /* text too, and a pipe, which must not be read twice */
} gb_file_values;

/* Reads only the file's start. Its faults are left for gb_input_read to report. */
gb_file_values gb_peek_values(const gb_read_request *request);

#endif
