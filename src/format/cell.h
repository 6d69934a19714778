/* One typed value of a table, and the ways to write it. */
#ifndef GB_FORMAT_CELL_H
#define GB_FORMAT_CELL_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include <jansson.h>

typedef enum {
    GB_CELL_NULL,
    GB_CELL_TEXT,
    GB_CELL_JSON, /* text that JSON output nests, and that people see as key=value pairs */
    GB_CELL_BOOLEAN,
    GB_CELL_INTEGER, /* this and the rest are numbers */
    GB_CELL_REAL,
    GB_CELL_DURATION, /* nanoseconds, as a real; people see "81.2 us" */
    GB_CELL_BYTES,    /* people see "1.5 GiB" */
} gb_cell_kind;

typedef struct {
    gb_cell_kind kind;
    int digits; /* of a real, or of those in JSON, for people; programs get them all */
    const char *text;
    int64_t integer;
    double real;
} gb_cell;

static inline gb_cell gb_null_cell(void) {
    return (gb_cell){.kind = GB_CELL_NULL};
}

/* These two are null for NULL or "". */
static inline gb_cell gb_text_cell(const char *text) {
    return text && *text ? (gb_cell){.kind = GB_CELL_TEXT, .text = text} : gb_null_cell();
}

static inline gb_cell gb_json_cell(const char *json) {
    return json && *json ? (gb_cell){.kind = GB_CELL_JSON, .text = json} : gb_null_cell();
}

static inline gb_cell gb_boolean_cell(bool value) {
    return (gb_cell){.kind = GB_CELL_BOOLEAN, .integer = value};
}

static inline gb_cell gb_integer_cell(int64_t value) {
    return (gb_cell){.kind = GB_CELL_INTEGER, .integer = value};
}

/* Null for NaN. */
static inline gb_cell gb_real_cell(double value, int digits) {
    return isnan(value) ? gb_null_cell()
                        : (gb_cell){.kind = GB_CELL_REAL, .real = value, .digits = digits};
}

/* These three are null if negative, as GB_NONE is. An imported time need not be whole. */
static inline gb_cell gb_real_duration_cell(double nanoseconds) {
    return nanoseconds >= 0 && nanoseconds < (double)INT64_MAX
               ? (gb_cell){.kind = GB_CELL_DURATION, .real = nanoseconds}
               : gb_null_cell();
}

static inline gb_cell gb_duration_cell(int64_t nanoseconds) {
    return gb_real_duration_cell((double)nanoseconds);
}

static inline gb_cell gb_bytes_cell(int64_t bytes) {
    return bytes < 0 ? gb_null_cell() : (gb_cell){.kind = GB_CELL_BYTES, .integer = bytes};
}

/* The caller frees these. Neither is escaped, and null is "". The exact text reads back as the
 * same number; it and the JSON treat an infinity as null. */
char *gb_cell_readable(const gb_cell *cell);
char *gb_cell_exact(const gb_cell *cell);
json_t *gb_cell_json(const gb_cell *cell);

/* A string without its quotes, and any other value as JSON. The caller frees it. */
char *gb_json_text(const json_t *value);

#endif
