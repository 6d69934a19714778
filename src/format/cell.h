/* One typed value of a table, and the ways to write it. */
#ifndef GB_FORMAT_CELL_H
#define GB_FORMAT_CELL_H

#include <stdbool.h>
#include <stdint.h>

#include <jansson.h>

typedef enum {
    GB_CELL_NULL,
    GB_CELL_TEXT,
    GB_CELL_JSON, /* text that JSON output nests, and that people see as key=value pairs */
    GB_CELL_BOOLEAN,
    GB_CELL_INTEGER,
    GB_CELL_REAL,
    GB_CELL_DURATION, /* nanoseconds, as a real; people see "81.2 us" */
    GB_CELL_BYTES,    /* people see "1.5 GiB" */
} gb_cell_kind;

typedef struct {
    gb_cell_kind kind;
    int digits; /* of a real, for people; programs get them all */
    const char *text;
    int64_t integer;
    double real;
} gb_cell;

gb_cell gb_null_cell(void);
gb_cell gb_text_cell(const char *text); /* null for NULL or "" */
gb_cell gb_json_cell(const char *json); /* null for NULL or "" */
gb_cell gb_boolean_cell(bool value);
gb_cell gb_integer_cell(int64_t value);
gb_cell gb_real_cell(double value, int digits);    /* null for NaN */
gb_cell gb_duration_cell(int64_t nanoseconds);     /* null if negative, as GB_NONE is */
gb_cell gb_real_duration_cell(double nanoseconds); /* an imported time need not be whole */
gb_cell gb_bytes_cell(int64_t bytes);              /* null if negative */

bool gb_cell_is_number(const gb_cell *cell);

/* The caller frees these. Neither is escaped, and null is "". The exact text reads back as the
 * same number; it and the JSON treat an infinity as null. */
char *gb_cell_readable(const gb_cell *cell);
char *gb_cell_exact(const gb_cell *cell);
json_t *gb_cell_json(const gb_cell *cell);

/* A string without its quotes, and any other value as JSON. The caller frees it. */
char *gb_json_text(const json_t *value);

#endif
