#include "io/columns.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "io/cell.h"
#include "io/lines.h"

/* ---- Classes ---- */

typedef struct {
    int number;
    char spelling[48]; /* of a number, as the file first had it */
    char label[];
} known_class;

static const char missing[] = "where a class belongs; missing=skip leaves such rows out";

static size_t class_count(const gb_classes *classes) {
    return classes->known ? classes->known->len : 0;
}

static const char *number_of(gb_classes *classes, const char *label, int *number) {
    if (!classes->index) {
        classes->known = gb_new_memory();
        classes->index = g_hash_table_new(g_str_hash, g_str_equal);
    }
    known_class *known = g_hash_table_lookup(classes->index, label);
    if (!known) {
        if (class_count(classes) == GB_MAX_CLASSES)
            return "which is one class more than the limit of 65536; name the column of classes "
                   "with label";
        size_t size = strlen(label) + 1;
        known = gb_new(1, sizeof *known + size);
        known->number = (int)class_count(classes);
        memcpy(known->label, label, size);
        gb_keep(classes->known, known);
        g_hash_table_insert(classes->index, known->label, known);
    }
    *number = known->number;
    return NULL;
}

const char *gb_classes_of_number(gb_classes *classes, double label, int *number) {
    if (isnan(label))
        return missing;
    if (fabs(label) >= 0x1p53)
        return "which is too large to tell from its neighbours; write such a class as text";
    return number_of(classes, gb_format_short("%.17g", label + 0.0).text, number);
}

static const char *class_of_spelling(gb_classes *classes, const char *cell, double value,
                                     int *number) {
    const char *fault = gb_classes_of_number(classes, value, number);
    if (fault)
        return fault;
    known_class *known = classes->known->pdata[*number];
    if (!*known->spelling)
        gb_copy_text(known->spelling, sizeof known->spelling, cell);
    classes->has_two_spellings |= strncmp(known->spelling, cell, sizeof known->spelling - 1) != 0;
    return NULL;
}

/* Among labels, these two are classes more often than gaps. */
bool gb_is_missing_class(const char *cell) {
    return gb_cell_is_gap(cell) && strcasecmp(cell, "none") != 0 && strcmp(cell, "-") != 0;
}

const char *gb_classes_of_cell(gb_classes *classes, const char *cell, int *number) {
    gb_number parsed;
    bool is_number = gb_cell_number(cell, GB_F64, &parsed) && !isinf(parsed.value);
    if (gb_is_missing_class(cell))
        return missing;
    classes->has_text |= !is_number;
    const char *fault = is_number ? class_of_spelling(classes, cell, parsed.value, number)
                                  : number_of(classes, cell, number);
    if (!fault && classes->has_text && classes->has_two_spellings)
        return "among labels of which some are text, and two spell one number, as 1.1 and 1.10 do; "
               "put a letter before each";
    return fault;
}

static const char *name_of(const gb_classes *classes, size_t number) {
    const known_class *known = classes->known->pdata[number];
    return *known->spelling ? known->spelling : known->label;
}

gb_status gb_classes_list(const gb_classes *classes, gb_input *names) {
    size_t size = 0;
    for (size_t i = 0; i < class_count(classes); i++)
        size += strlen(name_of(classes, i)) + 1;
    if (!names || size == 0)
        return GB_OK;
    if (gb_input_new(gb_vector(GB_U8, (int64_t)size), names))
        return gb_failure();
    char *next = names->array.data;
    for (size_t i = 0; i < class_count(classes); i++) {
        for (const char *name = name_of(classes, i); *name; name++)
            *next++ = (char)(*name == '\n' ? ' ' : *name);
        *next++ = '\n';
    }
    return GB_OK;
}

void gb_classes_describe(const gb_classes *classes, char note[GB_NOTE_SIZE]) {
    enum { MOST_LISTED = 4 };
    size_t count = class_count(classes);
    GB_NOTE(note, "%zu class%s (", count, count == 1 ? "" : "es");
    for (size_t i = 0; i < count && i < MOST_LISTED; i++)
        GB_NOTE(note, "%s\"%s\"", i ? ", " : "", gb_excerpt_of(name_of(classes, i)).text);
    GB_NOTE(note, "%s)", count > MOST_LISTED ? "..." : "");
}

void gb_classes_free(gb_classes *classes) {
    g_clear_pointer(&classes->known, g_ptr_array_unref);
    g_clear_pointer(&classes->index, g_hash_table_unref);
}

/* ---- Columns ---- */

gb_columns gb_columns_new(int64_t count) {
    return (gb_columns){.count = count,
                        .names = gb_new(count, sizeof(char *)),
                        .uses = gb_new(count, sizeof(gb_column_use))};
}

void gb_columns_free(gb_columns *columns) {
    free(columns->names);
    free(columns->uses);
    gb_classes_free(&columns->classes);
    *columns = (gb_columns){0};
}

int64_t gb_columns_kept(const gb_columns *columns) {
    int64_t kept = 0;
    for (int64_t column = 0; column < columns->count; column++)
        kept +=
            columns->uses[column] == GB_COLUMN_KEPT || columns->uses[column] == GB_COLUMN_CLASSES;
    return kept;
}

static gb_status fail_unknown_name(const gb_columns *columns, const char *name) {
    g_autofree const char **choices = gb_new(columns->count + 2, sizeof *choices);
    size_t count = 0;
    choices[count++] = "first";
    choices[count++] = "last";
    for (int64_t column = 0; column < columns->count; column++)
        if (columns->names[column])
            choices[count++] = columns->names[column];
    gb_status status = gb_fail_unknown("column", name, choices, count);
    if (count == 2)
        gb_fail(status, "%s (the file has no header; columns also go by number, from 0)",
                gb_error_message());
    return status;
}

static gb_status find_by_position(const gb_columns *columns, const char *item, int64_t *found) {
    int64_t column = gb_cell_count(item);
    if (strcasecmp(item, "first") == 0)
        column = 0;
    if (strcasecmp(item, "last") == 0)
        column = columns->count - 1;
    if (column < 0)
        return fail_unknown_name(columns, item);
    if (column >= columns->count)
        return gb_fail(GB_BAD_INPUT,
                       "there is no column %" PRId64 "; they are numbered 0 to %" PRId64, column,
                       columns->count - 1);
    *found = column;
    return GB_OK;
}

/* The columns of just that name, or else of that name in any letter case: int64_t. */
static GArray *find_by_name(const gb_columns *columns, const char *name) {
    GArray *found = GB_ARRAY_OF(int64_t);
    for (int pass = 0; pass < 2 && found->len == 0; pass++)
        for (int64_t column = 0; column < columns->count; column++)
            if (columns->names[column] &&
                (pass ? strcasecmp : strcmp)(columns->names[column], name) == 0)
                gb_append(found, &column);
    return found;
}

/* A name may hold any of the separators, so each split is only made where no name matches. */
static gb_status ignore_items(gb_columns *columns, const char *text, const char *separators) {
    g_autoptr(GArray) found = find_by_name(columns, text);
    if (*text && !*separators && found->len == 0 &&
        find_by_position(columns, text, gb_append(found, NULL)))
        return gb_failure();
    GB_EACH_IN (const int64_t, column, found)
        columns->uses[*column] = GB_COLUMN_IGNORED;
    if (!*text || found->len)
        return GB_OK;
    g_autofree char *list = g_strdelimit(g_strdup(text), (char[]){*separators, '\0'}, ',');
    g_auto(GStrv) items = gb_split_commas(list);
    gb_status status = GB_OK;
    size_t tried = 0;
    while (!status && items[tried])
        status = ignore_items(columns, items[tried++], separators + 1);
    /* A misspelt name with a space in it is nearer to its column than any of its words. */
    if (status && *separators == ' ' && tried == 1 && items[1] && gb_cell_count(items[0]) < 0)
        status = fail_unknown_name(columns, text);
    return status;
}

static gb_status choose_classes(gb_columns *columns, const char *label) {
    g_autoptr(GArray) found = find_by_name(columns, label);
    if (found->len == 0 && find_by_position(columns, label, gb_append(found, NULL)))
        return gb_failure();
    int64_t column = g_array_index(found, int64_t, found->len - 1);
    if (found->len > 1)
        return gb_fail(GB_BAD_INPUT, "%s is not the only one of that name; give its number",
                       gb_columns_label(columns, column).text);
    if (columns->uses[column] == GB_COLUMN_IGNORED)
        return gb_fail(GB_BAD_INPUT, "%s is left out by ignore; name another column of classes",
                       gb_columns_label(columns, column).text);
    columns->uses[column] = GB_COLUMN_CLASSES;
    return GB_OK;
}

gb_status gb_columns_choose(gb_columns *columns, const gb_read_request *request) {
    if (request->ignore && ignore_items(columns, request->ignore, ",+ "))
        return gb_fail(GB_BAD_INPUT, "%s: ignore: %s", request->path, gb_error_message());
    if (request->label && choose_classes(columns, request->label))
        return columns->line
                   ? gb_fail_at(request->path, columns->line, "label: %s", gb_error_message())
                   : gb_fail(GB_BAD_INPUT, "%s: label: %s", request->path, gb_error_message());
    if (gb_columns_kept(columns) == (request->label ? 1 : 0))
        return gb_fail(GB_BAD_INPUT, "%s: no column of numbers is left to read", request->path);
    return GB_OK;
}

gb_column_label gb_columns_label(const gb_columns *columns, int64_t column) {
    gb_column_label label = {{0}};
    gb_append_text(label.text, sizeof label.text, "column %" PRId64 " (", column);
    if (columns->names[column])
        gb_append_text(label.text, sizeof label.text, "\"%s\", ",
                       gb_excerpt_of(columns->names[column]).text);
    gb_append_text(label.text, sizeof label.text, "counting from 0)");
    return label;
}

static void describe_classes(const gb_columns *columns, char note[GB_NOTE_SIZE]) {
    for (int64_t column = 0; column < columns->count; column++) {
        if (columns->uses[column] != GB_COLUMN_CLASSES)
            continue;
        GB_NOTE(note, "; %s has ", gb_columns_label(columns, column).text);
        gb_classes_describe(&columns->classes, note);
    }
}

void gb_columns_describe(const gb_columns *columns, char note[GB_NOTE_SIZE]) {
    static const char *const reasons[] = {[GB_COLUMN_IGNORED] = "ignored",
                                          [GB_COLUMN_INDEX] = "an index",
                                          [GB_COLUMN_WITHOUT_NUMBERS] = "no numbers"};
    enum { MOST_LISTED = 6 };
    describe_classes(columns, note);
    int64_t left_out = 0;
    for (int64_t column = 0; column < columns->count; column++) {
        if (columns->uses[column] == GB_COLUMN_KEPT || columns->uses[column] == GB_COLUMN_CLASSES ||
            ++left_out > MOST_LISTED)
            continue;
        GB_NOTE(note, "%s column %" PRId64, left_out == 1 ? "; left out, counting from 0:" : ",",
                column);
        if (columns->names[column])
            GB_NOTE(note, " \"%s\"", gb_excerpt_of(columns->names[column]).text);
        GB_NOTE(note, " (%s)", reasons[columns->uses[column]]);
    }
    if (left_out > MOST_LISTED)
        GB_NOTE(note, " and %" PRId64 " more", left_out - MOST_LISTED);
}
