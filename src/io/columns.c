#include "io/formats.h"

gb_columns gb_columns_new(int64_t count) {
    return (gb_columns){.count = count,
                        .names = gb_new(count, sizeof(char *)),
                        .uses = gb_new(count, sizeof(gb_column_use)),
                        .classes = gb_new_memory(),
                        .class_numbers =
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

void gb_columns_free(gb_columns *columns) {
    free(columns->names);
    free(columns->uses);
    g_clear_pointer(&columns->classes, g_ptr_array_unref);
    g_clear_pointer(&columns->class_numbers, g_hash_table_unref);
}

gb_column_label gb_columns_label(const gb_columns *columns, int64_t column) {
    gb_column_label label;
    const char *name = columns->names[column];
    g_snprintf(label.text, sizeof label.text,
               name ? "column %" PRId64 " (\"%s\", counting from 0)"
                    : "column %" PRId64 " (%scounting from 0)",
               column, gb_excerpt_of(name ? name : "").text);
    return label;
}

/* ---- Choosing ---- */

static gb_status fail_unknown_name(const gb_columns *columns, const char *name) {
    g_autofree const char **choices = gb_new(columns->count + 2, sizeof *choices);
    size_t count = 0;
    choices[count++] = "first";
    choices[count++] = "last";
    GB_EACH (known, columns->names, columns->count)
        if (*known)
            choices[count++] = *known;
    gb_fail_unknown("column", name, choices, count);
    return gb_fail(GB_BAD_INPUT, "%s%s", gb_error_message(),
                   count > 2 ? "" : " (the file has no header; columns also go by number, from 0)");
}

static gb_status find_by_position(const gb_columns *columns, const char *item, GArray *found) {
    int64_t column = strcasecmp(item, "first") == 0  ? 0
                     : strcasecmp(item, "last") == 0 ? columns->count - 1
                                                     : gb_cell_count(item);
    if (column < 0)
        return fail_unknown_name(columns, item);
    if (column >= columns->count)
        return gb_fail(GB_BAD_INPUT,
                       "there is no column %" PRId64 "; they are numbered 0 to %" PRId64, column,
                       columns->count - 1);
    gb_append(found, &column);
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
    if (*text && !*separators && found->len == 0 && find_by_position(columns, text, found))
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
    if (found->len == 0 && find_by_position(columns, label, found))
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
        return gb_refuse(request->path, "ignore: %s", gb_error_message());
    if (request->label && choose_classes(columns, request->label))
        return gb_fail_at(request->path, columns->line, "label: %s", gb_error_message());
    GB_EACH (use, columns->uses, columns->count)
        columns->kept += *use <= GB_COLUMN_CLASSES;
    if (columns->kept == (request->label ? 1 : 0))
        return gb_refuse(request->path, "no column of numbers is left to read");
    return GB_OK;
}

/* ---- Classes, which are numbered in the order in which they first appear ---- */

static const char missing[] = "where a class belongs; missing=skip leaves such rows out";

static const char *class_of(gb_columns *columns, const char *key, const char *spelling,
                            int *number) {
    int *known = g_hash_table_lookup(columns->class_numbers, key);
    if (!known) {
        if (columns->classes->len == GB_MAX_CLASSES)
            return "which is one class more than the limit of 65536; name the column of classes "
                   "with label";
        known = g_new(int, 1);
        *known = (int)columns->classes->len;
        gb_keep(columns->classes, g_strdup(spelling));
        g_hash_table_insert(columns->class_numbers, g_strdup(key), known);
    }
    *number = *known;
    columns->has_two_spellings |= strcmp(columns->classes->pdata[*number], spelling) != 0;
    return columns->has_text && columns->has_two_spellings
               ? "among labels of which some are text, and two spell one number, as 1.1 and 1.10 "
                 "do; "
                 "put a letter before each"
               : NULL;
}

const char *gb_class_of_number(gb_columns *columns, double label, const char *spelling,
                               int *number) {
    if (isnan(label))
        return missing;
    if (fabs(label) >= 0x1p53)
        return "which is too large to tell from its neighbours; write such a class as text";
    gb_short_text value = gb_format_short("%.17g", label + 0.0);
    return class_of(columns, value.text, spelling ? spelling : value.text, number);
}

/* Among labels, these two are classes more often than gaps. */
bool gb_is_missing_class(const char *cell) {
    return gb_cell_is_gap(cell) && strcasecmp(cell, "none") != 0 && strcmp(cell, "-") != 0;
}

const char *gb_class_of_cell(gb_columns *columns, const char *cell, int *number) {
    gb_number parsed;
    if (gb_is_missing_class(cell))
        return missing;
    if (gb_cell_number(cell, GB_F64, &parsed) && !isinf(parsed.value))
        return gb_class_of_number(columns, parsed.value, cell, number);
    columns->has_text = true;
    return class_of(columns, cell, cell, number);
}

/* ---- Saying what was read ---- */

static void describe_classes(const gb_columns *columns, const char *array, char *note) {
    enum { MOST_LISTED = 4 };
    int64_t column = 0;
    while (column < columns->count && columns->uses[column] != GB_COLUMN_CLASSES)
        column++;
    if (column < columns->count)
        GB_NOTE(note, "; %s has ", gb_columns_label(columns, column).text);
    else
        GB_NOTE(note, "; the array %s has ", array);
    size_t count = columns->classes->len;
    GB_NOTE(note, "%zu class%s (", count, count == 1 ? "" : "es");
    for (size_t i = 0; i < count && i < MOST_LISTED; i++)
        GB_NOTE(note, "%s\"%s\"", i ? ", " : "", gb_excerpt_of(columns->classes->pdata[i]).text);
    GB_NOTE(note, "%s)", count > MOST_LISTED ? "..." : "");
}

static void describe_left_out(const gb_columns *columns, char *note) {
    static const char *const reasons[] = {[GB_COLUMN_IGNORED] = "ignored",
                                          [GB_COLUMN_INDEX] = "an index",
                                          [GB_COLUMN_WITHOUT_NUMBERS] = "no numbers"};
    enum { MOST_LISTED = 6 };
    int64_t left_out = 0;
    for (int64_t column = 0; column < columns->count; column++) {
        if (columns->uses[column] <= GB_COLUMN_CLASSES || ++left_out > MOST_LISTED)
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

gb_status gb_columns_finish(const gb_columns *columns, const gb_read_request *request, char *note) {
    if (request->label)
        describe_classes(columns, request->label, note);
    describe_left_out(columns, note);
    g_autoptr(GString) names = g_string_new(NULL);
    GB_EACH (name, (char **)columns->classes->pdata, columns->classes->len)
        g_string_append_printf(names, "%s\n", g_strdelimit(*name, "\n", ' '));
    if (!request->class_names || names->len == 0)
        return GB_OK;
    if (gb_input_new(gb_vector(GB_U8, (int64_t)names->len), request->class_names))
        return gb_failure();
    memcpy(request->class_names->array.data, names->str, names->len);
    return GB_OK;
}
