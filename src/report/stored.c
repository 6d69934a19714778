#include "report/stored.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "format/escape.h"
#include "results/fetch.h"

enum { STORED_DIGITS = 9, SHORT_NAME_WIDTH = 14 };

gb_cell gb_stored_cell(gb_rows *rows, const gb_column *column) {
    if (column->kind == GB_CELL_NULL || gb_row_is_null(rows, column->key))
        return gb_null_cell();
    if (column->kind == GB_CELL_TEXT || column->kind == GB_CELL_JSON)
        return (gb_cell){.kind = column->kind, .text = gb_row_text(rows, column->key)};
    if (column->kind == GB_CELL_REAL)
        return gb_real_cell(gb_row_real(rows, column->key),
                            column->digits ? column->digits : STORED_DIGITS);
    if (column->kind == GB_CELL_DURATION)
        return gb_real_duration_cell(gb_row_real(rows, column->key));
    return (gb_cell){.kind = column->kind, .integer = gb_row_integer(rows, column->key)};
}

gb_status gb_add_stored_rows(gb_table *table, gb_store *store, gb_query query, int64_t id) {
    gb_cell *cells = gb_new(table->column_count, sizeof *cells);
    gb_rows *rows = gb_store_query(store, query, id);
    while (gb_rows_next(rows)) {
        for (size_t i = 0; i < table->column_count; i++)
            cells[i] = gb_stored_cell(rows, &table->columns[i]);
        gb_table_add_row(table, cells);
    }
    free(cells);
    return gb_rows_close(rows);
}

static char *label_of(const char *variant, const char *settings_json) {
    gb_cell cell = gb_json_cell(settings_json);
    char *settings = gb_cell_readable(&cell);
    char *label = gb_format("%s%s%s", variant, *settings ? " " : "", settings);
    free(settings);
    return label;
}

char *gb_variant_label(gb_rows *result) {
    return label_of(gb_row_text(result, "variant"), gb_row_text(result, "settings"));
}

char *gb_measured_label(const json_t *row) {
    return label_of(gb_fetched_text(row, "variant"), gb_fetched_text(row, "settings"));
}

static bool says_little(const char *word) {
    static const char *const words[] = {"NVIDIA",    "GeForce", "Intel", "AMD", "CPU",
                                        "Processor", "R",       "TM",    "with"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strcasecmp(word, words[i]) == 0)
            return true;
    return false;
}

/* Keeps the first words that tell devices apart: "Intel(R) Xeon(R) Gold 6338 CPU @ 2.00GHz"
 * becomes "Xeon Gold 6338". */
static void shorten_name(const char *name, char *short_name, size_t size) {
    char *words = gb_valid_utf8(name), *rest = NULL;
    words[strcspn(words, "@")] = '\0';
    short_name[0] = '\0';
    for (char *word = strtok_r(words, " ()", &rest); word; word = strtok_r(NULL, " ()", &rest)) {
        if (says_little(word))
            continue;
        if (*short_name && gb_text_width(short_name) + 1 + gb_text_width(word) > SHORT_NAME_WIDTH)
            break;
        gb_shorten_text(word, SHORT_NAME_WIDTH);
        gb_append_text(short_name, size, "%s%s", *short_name ? " " : "", word);
    }
    free(words);
}

char *gb_device_label(gb_rows *result) {
    /* OpenCL devices on the host differ by their platform, not by the processor. */
    const char *name = gb_row_integer(result, "is_cpu") ? gb_row_text(result, "platform") : NULL;
    if (!name)
        name = gb_row_text(result, "device_name");
    const char *device = gb_row_text(result, "device");
    char short_name[4 * SHORT_NAME_WIDTH + 1] = "";
    if (name && strcmp(device, "reference") != 0)
        shorten_name(name, short_name, sizeof short_name);
    return gb_format("%s%s%s", device, *short_name ? " " : "", short_name);
}

const char *gb_unchecked_mark(const char *promise) {
    return promise && strcmp(promise, GB_UNCHECKED) == 0 ? " (unchecked)" : "";
}

gb_time gb_stored_time(gb_rows *result) {
    gb_time time = {.median = gb_row_real(result, "median_ns"),
                    .low = gb_row_real(result, "median_low_ns"),
                    .high = gb_row_real(result, "median_high_ns")};
    if (!(time.low > 0 && time.high > 0))
        time.low = time.high = time.median;
    return time;
}
