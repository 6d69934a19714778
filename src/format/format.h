/* Numbers, texts and tables, as people and other programs read them. */
#ifndef GB_FORMAT_FORMAT_H
#define GB_FORMAT_FORMAT_H

#include <math.h>
#include <stdio.h>

#include <jansson.h>

#include "base/text.h"

/* ---- Numbers as they are typeset in plots and reports: numbers.c ---- */

/* A median with its interval, in nanoseconds. An imported one need not be whole. */
typedef struct {
    double median, low, high;
} gb_time;

gb_short_text gb_time_text(double nanoseconds); /* "81.2 µs", always with three digits */
gb_short_text gb_time_in_unit_of(double nanoseconds, double largest); /* "0.25 ms" */
gb_short_text gb_number_text(double value);                           /* "0.25" or "2×10⁻⁷" */
gb_short_text gb_count_text(double value);                            /* "1000" or "2²⁰" */
gb_short_text gb_rate_text(double rate);      /* "0.00818", "83.5" or "63641" */
gb_short_text gb_ratio_text(double ratio);    /* "1.25×" or "1090×" */
gb_short_text gb_change_text(double ratio);   /* "+25%" or "−1.2%"; beyond tenfold, as a ratio */
gb_short_text gb_interval_text(gb_time time); /* its longer side: "±1.2%"; "" without one */

/* In plain ASCII, for terminals: "+5.2%", or "" for NaN. */
gb_short_text gb_percent_text(double ratio);

/* ---- escape.c ---- */

/* Keeps users' text as text wherever it is written. Each function returns a new string of valid
 * UTF-8, which the caller frees. */

/* Each byte that is not UTF-8 becomes U+FFFD. */
#define gb_valid_utf8(text) g_utf8_make_valid(text, -1)

/* One line, with control characters spelt out as \n or \x1b. */
char *gb_escape_terminal(const char *text);

/* For a cell of a Markdown table. */
char *gb_escape_markdown(const char *text);

/* For an element or a quoted attribute, of XML or HTML. Newlines are kept. */
char *gb_escape_xml(const char *text);

/* One line, for LaTeX's text mode. */
char *gb_escape_latex(const char *text);

/* These formats know only %%, %zu and %s, whose text is escaped. NULL counts as "". */
typedef char *gb_escaper(const char *text);
void gb_append_escaped(GString *out, gb_escaper *escaper, const char *format, ...) GB_PRINTF(3, 4);
void gb_print_escaping(FILE *out, gb_escaper *escaper, const char *format, ...) GB_PRINTF(3, 4);
#define gb_markup(out, ...) gb_print_escaping(out, gb_escape_xml, __VA_ARGS__)

/* The number of characters in valid UTF-8. */
#define gb_text_width(text) ((size_t)g_utf8_strlen(text, -1))

/* Cuts valid UTF-8 in place to width characters (at least 4), the last three being dots. */
void gb_shorten_text(char *text, size_t width);

/* The first bytes of text, with nothing that a shell, gnuplot or a path would act on. */
char *gb_harmless_name(const char *text, int longest);

/* ---- One typed value of a table, and the ways to write it: cell.c ---- */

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

/* What is absent, or of another type, reads as "" or NaN. The object may be NULL. */
const char *gb_member_text(const json_t *object, const char *key);
double gb_member_number(const json_t *object, const char *key);

/* ---- Rows of cells, for people (table, markdown) or programs (json, csv): table.c ---- */

typedef enum {
    GB_FORMAT_TABLE,
    GB_FORMAT_JSON,
    GB_FORMAT_CSV,
    GB_FORMAT_MARKDOWN,
} gb_table_format;

gb_status gb_parse_format(const char *name, gb_table_format *format);

/* Where a terminal shows a column. The other formats treat all columns alike. */
typedef enum {
    GB_IN_ROW,
    GB_ABOVE_ROWS, /* once, above the consecutive rows that share the value */
    GB_BELOW_ROW,  /* on lines of its own: for long text with newlines */
} gb_column_place;

/* It is written down together with one row's value. */
typedef struct {
    const char *key;     /* in json and csv; NULL leaves the column out of those */
    const char *heading; /* in table and markdown; NULL leaves the column out of those */
    gb_cell cell;
    gb_column_place place;
    bool hides_if_empty; /* from those, when no row has a value; one below its row always does */
    int spare;           /* a narrow terminal leaves out those above 0, the highest first */
    bool keeps_a_word;   /* in that case */
} gb_column;

/* One for people alone, if some row has it: a heading, a cell, and perhaps further members. */
#define GB_SHOWN(text, ...)                                                                        \
    { .heading = text, .hides_if_empty = true, .cell = __VA_ARGS__ }

/* Start one as {.name = "NAME"}. It takes its columns from its first row, and copies only the
 * cells' texts.
 */
typedef struct {
    const char *name; /* JSON is {"NAME": [{row}, ...]} */
    gb_column *columns;
    size_t column_count, row_count;
    bool has_columns; /* all of them */
    GArray *cells;
} gb_table;

void gb_table_free(gb_table *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gb_table, gb_table_free)

/* Each takes gb_column. A row may come in parts. */
#define GB_ADD_CELLS(table, ...) gb_table_add(table, (const gb_column[]){__VA_ARGS__, {0}})
#define GB_ADD_ROW(table, ...) (GB_ADD_CELLS(table, __VA_ARGS__), gb_table_end_row(table))
void gb_table_add(gb_table *table, const gb_column *columns);
void gb_table_end_row(gb_table *table);

/* The columns stay, so a blank row can give an empty table its headings. */
void gb_table_truncate(gb_table *table, size_t rows);

const gb_cell *gb_table_cell(const gb_table *table, size_t row, size_t column);

/* Gives each value of the only row a row of its own, with its heading: for people, where that row
 * is too wide. */
void gb_table_transpose(gb_table *table);

/* How people see a column. */
typedef struct {
    bool is_shown, has_numbers, has_text;
    size_t width; /* on a terminal */
    bool is_cut;  /* there, to its first word */
} gb_column_shape;

/* One for each column. The caller frees them. */
gb_column_shape *gb_table_shapes(const gb_table *table);

/* A failed write shows in ferror(out). On a terminal, a table fits its width. */
void gb_table_print(const gb_table *table, gb_table_format format, FILE *out);
void gb_table_print_within(const gb_table *table, size_t width, FILE *out);
void gb_print_prose(const char *text, FILE *out); /* a paragraph, escaped and wrapped likewise */
void gb_table_print_csv(const gb_table *table, bool has_header, FILE *out);

/* For JSON that holds more than one table: the rows as a new array, and a printer that releases
 * the value it is given. */
json_t *gb_table_json(const gb_table *table);
void gb_print_json(json_t *value, FILE *out);

/* ---- JUnit's XML, which CI services show as tests: junit.c ---- */

typedef enum {
    GB_JUNIT_PASSED,
    GB_JUNIT_FAILURE,
    GB_JUNIT_ERROR,
    GB_JUNIT_SKIPPED,
} gb_junit_outcome;

typedef struct {
    const char *suite; /* the tests of a suite follow each other */
    const char *class_name, *name;
    gb_junit_outcome outcome;
    const char *message,
        *details;   /* a test that passed may have no message, and so shows neither */
    double seconds; /* 0 if it has no time */
} gb_junit_test;

/* The title may be NULL. */
void gb_print_junit(const char *title, const gb_junit_test *tests, size_t count, FILE *out);

#endif
