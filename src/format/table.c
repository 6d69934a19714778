#include "format/format.h"

#include <string.h>
#include <sys/ioctl.h>

#include <csv.h>

gb_status gb_parse_format(const char *name, gb_table_format *format) {
    static const char *const names[] = {[GB_FORMAT_TABLE] = "table",
                                        [GB_FORMAT_JSON] = "json",
                                        [GB_FORMAT_CSV] = "csv",
                                        [GB_FORMAT_MARKDOWN] = "markdown"};
    return GB_CHOOSE("format", name, names, (int *)format);
}

static void clear_cell(void *cell) {
    g_free((char *)((gb_cell *)cell)->text);
}

void gb_table_free(gb_table *table) {
    g_clear_pointer(&table->cells, g_array_unref);
    g_free(table->columns);
    *table = (gb_table){0};
}

void gb_table_add(gb_table *table, const gb_column *columns) {
    table->cells = table->cells ? table->cells : GB_OWNING_ARRAY_OF(gb_cell, clear_cell);
    for (; columns->key || columns->heading; columns++) {
        gb_cell *cell = gb_append(table->cells, &columns->cell);
        cell->text = g_strdup(cell->text);
        if (table->has_columns)
            continue;
        table->columns = g_renew(gb_column, table->columns, table->column_count + 1);
        table->columns[table->column_count++] = *columns;
    }
}

void gb_table_end_row(gb_table *table) {
    table->has_columns = true;
    table->row_count++;
}

void gb_table_truncate(gb_table *table, size_t rows) {
    table->row_count = rows;
    g_array_set_size(table->cells, rows * table->column_count);
}

void gb_table_transpose(gb_table *table) {
    gb_table pairs = {.name = table->name};
    for (size_t column = 0; table->row_count && column < table->column_count; column++) {
        const char *heading = table->columns[column].heading;
        const gb_cell *value = gb_table_cell(table, 0, column);
        if (heading && value->kind != GB_CELL_NULL)
            GB_ADD_ROW(&pairs, {.heading = table->name, gb_text_cell(heading)},
                       {.heading = "", *value});
    }
    gb_table_free(table);
    *table = pairs;
}

const gb_cell *gb_table_cell(const gb_table *table, size_t row, size_t column) {
    return &g_array_index(table->cells, gb_cell, row * table->column_count + column);
}

json_t *gb_table_json(const gb_table *table) {
    json_t *rows = json_array();
    for (size_t row = 0; row < table->row_count; row++) {
        json_t *object = json_object();
        for (size_t column = 0; column < table->column_count; column++) {
            const char *key = table->columns[column].key;
            if (key)
                json_object_set_new(object, key, gb_cell_json(gb_table_cell(table, row, column)));
        }
        json_array_append_new(rows, object);
    }
    return rows;
}

void gb_print_json(json_t *value, FILE *out) {
    json_dumpf(value, out, JSON_INDENT(2));
    fputc('\n', out);
    json_decref(value);
}

static void print_csv_cell(const gb_cell *cell, FILE *out) {
    if (!cell->text) {
        g_autofree char *exact = gb_cell_exact(cell);
        fputs(exact, out);
        return;
    }
    g_autofree char *valid = gb_valid_utf8(cell->text);
    /* Spreadsheets run a cell that starts like a formula, quoted or not. */
    g_autofree char *inert = g_strconcat(strspn(valid, "=+-@\t\r") ? "'" : "", valid, NULL);
    csv_fwrite(out, inert, strlen(inert));
}

void gb_table_print_csv(const gb_table *table, bool has_header, FILE *out) {
    for (size_t line = !has_header; line <= table->row_count; line++) {
        const char *separator = "";
        for (size_t column = 0; column < table->column_count; column++) {
            if (!table->columns[column].key)
                continue;
            fputs(separator, out);
            separator = ",";
            if (line == 0)
                fputs(table->columns[column].key, out);
            else
                print_csv_cell(gb_table_cell(table, line - 1, column), out);
        }
        fputc('\n', out);
    }
}

/* ---- For people ---- */

enum { GAP = 2, LEAST_WRAPPED = 20, USUAL_WIDTH = 80 };

/* Line 0 holds the headings, and line 1 the first row. */
static char *escaped_text(const gb_table *table, size_t line, size_t column,
                          char *(*escape)(const char *)) {
    if (line == 0)
        return escape(table->columns[column].heading);
    g_autofree char *readable = gb_cell_readable(gb_table_cell(table, line - 1, column));
    return escape(readable);
}

gb_column_shape *gb_table_shapes(const gb_table *table) {
    gb_column_shape *shapes = gb_new(table->column_count, sizeof *shapes);
    for (size_t column = 0; column < table->column_count; column++) {
        if (!table->columns[column].heading)
            continue;
        gb_column_shape *shape = &shapes[column];
        shape->is_shown =
            !table->columns[column].hides_if_empty && table->columns[column].place != GB_BELOW_ROW;
        for (size_t line = 0; line <= table->row_count; line++) {
            g_autofree char *text = escaped_text(table, line, column, gb_escape_terminal);
            size_t width = gb_text_width(text);
            shape->width = MAX(shape->width, width);
            if (line > 0 && *text) {
                shape->is_shown = true;
                bool is_number = gb_table_cell(table, line - 1, column)->kind >= GB_CELL_INTEGER;
                shape->has_numbers |= is_number;
                shape->has_text |= !is_number;
            }
        }
    }
    return shapes;
}

static bool is_flush_right(gb_column_shape shape) {
    return shape.has_numbers && !shape.has_text;
}

/* A table as it is set for a terminal. */
typedef struct {
    const gb_table *table;
    gb_column_shape *shapes;
    size_t width, indent;
    size_t end_of_row; /* the columns from here on do not fit, and stand below it */
    GString *left_out; /* their headings */
} layout;

static bool is_at(const layout *laid, size_t column, gb_column_place place) {
    return laid->shapes[column].is_shown && laid->table->columns[column].place == place;
}

/* If the text in no column were wider than `widest`. */
static size_t row_width(const layout *laid, size_t widest) {
    size_t width = laid->indent;
    for (size_t column = 0; column < laid->end_of_row; column++) {
        gb_column_shape shape = laid->shapes[column];
        if (is_at(laid, column, GB_IN_ROW))
            width += (shape.has_text ? MIN(shape.width, widest) : shape.width) + GAP;
    }
    return MAX(width, GAP) - GAP;
}

static void spare_column(layout *laid, size_t column) {
    const gb_table *table = laid->table;
    gb_column_shape *shape = &laid->shapes[column];
    shape->is_shown = table->columns[column].keeps_a_word;
    if (!shape->is_shown)
        g_string_append_printf(laid->left_out, "%s%s", laid->left_out->len ? ", " : "",
                               table->columns[column].heading);
    shape->is_cut = true;
    shape->width = 0;
    for (size_t line = 0; line <= table->row_count && shape->is_shown; line++) {
        g_autofree char *text = escaped_text(table, line, column, gb_escape_terminal);
        shape->width = MAX(shape->width, strcspn(text, " "));
    }
}

/* Spare columns go first. Then long texts wrap, and what still does not fit goes below its row. */
static void fit_columns(layout *laid) {
    size_t count = laid->table->column_count, widest = LEAST_WRAPPED;
    for (int spare = (int)count; spare > 0; spare--)
        for (size_t column = 0; column < count; column++)
            if (laid->table->columns[column].spare == spare && is_at(laid, column, GB_IN_ROW) &&
                row_width(laid, widest) > laid->width)
                spare_column(laid, column);
    while (laid->end_of_row > 1 && row_width(laid, widest) > laid->width)
        laid->end_of_row--;
    if (row_width(laid, SIZE_MAX) <= laid->width)
        return;
    while (row_width(laid, widest + 1) <= laid->width)
        widest++;
    GB_EACH (shape, laid->shapes, count)
        shape->width = shape->has_text ? MIN(shape->width, widest) : shape->width;
}

/* Gives the next line of at most this width, and moves on. It ends with a word where it can. */
static char *take_line(const char **rest, size_t width) {
    const char *start = *rest, *end = start, *gap = NULL;
    for (size_t taken = 0; *end && taken < MAX(width, 1); taken++) {
        end = g_utf8_next_char(end);
        gap = *end == ' ' || end[-1] == '/' ? end : gap;
    }
    end = *end && gap ? gap : end;
    *rest = end + strspn(end, " ");
    return g_strndup(start, end - start);
}

static void print_wrapped(const layout *laid, const char *text, size_t indent, FILE *out) {
    while (*text) {
        g_autofree char *part = take_line(&text, laid->width - MIN(indent, laid->width));
        fprintf(out, "%*s%s\n", (int)indent, "", part);
    }
}

/* Prints a line of each text, and says whether any has more. */
static bool print_parts(const layout *laid, const char **rests, FILE *out) {
    /* Spaces wait for the next text, so that no line ends in them. */
    size_t spaces = laid->indent;
    bool has_more = false;
    for (size_t column = 0; column < laid->end_of_row; column++) {
        if (!rests[column])
            continue;
        gb_column_shape shape = laid->shapes[column];
        g_autofree char *text = take_line(&rests[column], shape.width);
        has_more |= *rests[column] != 0;
        size_t padding = shape.width - gb_text_width(text);
        size_t before = is_flush_right(shape) ? padding : 0;
        spaces += before;
        if (*text) {
            fprintf(out, "%*s%s", (int)spaces, "", text);
            spaces = 0;
        }
        spaces += padding - before + GAP;
    }
    fputc('\n', out);
    return has_more;
}

static void print_line(const layout *laid, size_t line, FILE *out) {
    const gb_table *table = laid->table;
    g_autoptr(GPtrArray) memory = gb_new_memory();
    g_autoptr(GString) below = g_string_new(NULL);
    const char **rests = gb_keep(memory, gb_new(table->column_count, sizeof *rests));
    for (size_t column = 0; column < table->column_count; column++) {
        if (!is_at(laid, column, GB_IN_ROW))
            continue;
        char *text = gb_keep(memory, escaped_text(table, line, column, gb_escape_terminal));
        if (laid->shapes[column].is_cut)
            text[strcspn(text, " ")] = 0;
        rests[column] = text;
        if (column >= laid->end_of_row && line > 0 && *text)
            g_string_append_printf(below, "%s%s: %s", below->len ? "; " : "",
                                   table->columns[column].heading, text);
    }
    while (print_parts(laid, rests, out))
        continue;
    print_wrapped(laid, below->str, laid->indent + GAP + GAP, out);
}

static void print_groups(const layout *laid, size_t line, FILE *out) {
    bool changed = line == 1;
    for (size_t column = 0; column < laid->table->column_count; column++) {
        if (!is_at(laid, column, GB_ABOVE_ROWS))
            continue;
        g_autofree char *text = escaped_text(laid->table, line, column, gb_escape_terminal);
        g_autofree char *previous = escaped_text(laid->table, line - 1, column, gb_escape_terminal);
        changed |= strcmp(text, previous) != 0;
        if (changed)
            print_wrapped(laid, text, 0, out);
    }
}

static void print_notes(const layout *laid, size_t line, FILE *out) {
    for (size_t column = 0; column < laid->table->column_count; column++) {
        if (!is_at(laid, column, GB_BELOW_ROW))
            continue;
        g_autofree char *note = gb_cell_readable(gb_table_cell(laid->table, line - 1, column));
        char *rest = NULL;
        for (char *part = strtok_r(note, "\r\n", &rest); part;
             part = strtok_r(NULL, "\r\n", &rest)) {
            g_autofree char *text = gb_escape_terminal(part);
            print_wrapped(laid, text, laid->indent + GAP + GAP, out);
        }
    }
}

void gb_table_print_within(const gb_table *table, size_t width, FILE *out) {
    g_autofree gb_column_shape *shapes = gb_table_shapes(table);
    g_autoptr(GString) left_out = g_string_new(NULL);
    layout laid = {table, shapes, width, .end_of_row = table->column_count, .left_out = left_out};
    for (size_t column = 0; column < table->column_count; column++)
        if (is_at(&laid, column, GB_ABOVE_ROWS))
            laid.indent = GAP;
    fit_columns(&laid);
    print_line(&laid, 0, out);
    for (size_t line = 1; line <= table->row_count; line++) {
        print_groups(&laid, line, out);
        print_line(&laid, line, out);
        print_notes(&laid, line, out);
    }
    if (left_out->len)
        print_wrapped(&laid,
                      g_string_prepend(left_out, "A wider terminal or a pipe also gets: ")->str, 0,
                      out);
}

/* A file or a pipe has no limit. */
static size_t width_of(FILE *out) {
    struct winsize window = {0};
    if (ioctl(fileno(out), TIOCGWINSZ, &window))
        return SIZE_MAX;
    return window.ws_col ? window.ws_col : USUAL_WIDTH;
}

void gb_print_prose(const char *text, FILE *out) {
    g_autofree char *line = gb_escape_terminal(text);
    print_wrapped(&(layout){.width = width_of(out)}, line, 0, out);
}

static void print_markdown_line(const gb_table *table, const gb_column_shape *shapes, size_t line,
                                FILE *out) {
    for (size_t column = 0; column < table->column_count; column++) {
        if (!shapes[column].is_shown)
            continue;
        g_autofree char *text = escaped_text(table, line, column, gb_escape_markdown);
        fprintf(out, "| %s ", text);
    }
    fputs("|\n", out);
}

static void print_markdown(const gb_table *table, FILE *out) {
    g_autofree gb_column_shape *shapes = gb_table_shapes(table);
    print_markdown_line(table, shapes, 0, out);
    for (size_t column = 0; column < table->column_count; column++)
        if (shapes[column].is_shown)
            fputs(is_flush_right(shapes[column]) ? "|---:" : "|---", out);
    fputs("|\n", out);
    for (size_t line = 1; line <= table->row_count; line++)
        print_markdown_line(table, shapes, line, out);
}

void gb_table_print(const gb_table *table, gb_table_format format, FILE *out) {
    switch (format) {
    case GB_FORMAT_TABLE:
        gb_table_print_within(table, width_of(out), out);
        break;
    case GB_FORMAT_JSON:
        gb_print_json(json_pack("{so}", table->name, gb_table_json(table)), out);
        break;
    case GB_FORMAT_CSV:
        gb_table_print_csv(table, true, out);
        break;
    case GB_FORMAT_MARKDOWN:
        print_markdown(table, out);
        break;
    }
}
