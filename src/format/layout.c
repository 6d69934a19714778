#include "format/layout.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "format/escape.h"

enum { GAP = 2 };

/* Line 0 holds the headings, and line 1 the first row. */
static char *escaped_text(const gb_table *table, size_t line, size_t column,
                          char *(*escape)(const char *)) {
    if (line == 0)
        return escape(table->columns[column].heading);
    char *readable = gb_cell_readable(gb_table_cell(table, line - 1, column));
    char *escaped = escape(readable);
    free(readable);
    return escaped;
}

typedef struct {
    bool shown, holds_numbers;
    size_t width;
} column_shape;

static column_shape *measure_columns(const gb_table *table) {
    column_shape *shapes = gb_new(table->column_count, sizeof *shapes);
    for (size_t column = 0; column < table->column_count; column++) {
        if (!table->columns[column].heading)
            continue;
        column_shape *shape = &shapes[column];
        bool holds_text = false;
        shape->shown = !table->columns[column].hides_if_empty;
        for (size_t line = 0; line <= table->row_count; line++) {
            char *text = escaped_text(table, line, column, gb_escape_terminal);
            if (gb_text_width(text) > shape->width)
                shape->width = gb_text_width(text);
            if (line > 0 && *text) {
                shape->shown = true;
                holds_text |= !gb_cell_is_number(gb_table_cell(table, line - 1, column));
                shape->holds_numbers = !holds_text;
            }
            free(text);
        }
    }
    return shapes;
}

static bool is_at(const gb_table *table, const column_shape *shapes, size_t column,
                  gb_column_place place) {
    return shapes[column].shown && table->columns[column].place == place;
}

static void print_line(const gb_table *table, const column_shape *shapes, size_t line,
                       size_t indent, FILE *out) {
    /* Spaces wait for the next text, so that no line ends in them. */
    size_t spaces = indent;
    for (size_t column = 0; column < table->column_count; column++) {
        if (!is_at(table, shapes, column, GB_IN_ROW))
            continue;
        char *text = escaped_text(table, line, column, gb_escape_terminal);
        size_t padding = shapes[column].width - gb_text_width(text);
        size_t before = shapes[column].holds_numbers ? padding : 0;
        spaces += before;
        if (*text) {
            fprintf(out, "%*s%s", (int)spaces, "", text);
            spaces = 0;
        }
        spaces += padding - before + GAP;
        free(text);
    }
    fputc('\n', out);
}

static void print_groups(const gb_table *table, const column_shape *shapes, size_t line,
                         FILE *out) {
    bool changed = line == 1;
    for (size_t column = 0; column < table->column_count; column++) {
        if (!is_at(table, shapes, column, GB_ABOVE_ROWS))
            continue;
        char *text = escaped_text(table, line, column, gb_escape_terminal);
        char *previous = escaped_text(table, line - 1, column, gb_escape_terminal);
        changed |= strcmp(text, previous) != 0;
        if (changed && *text)
            fprintf(out, "%s\n", text);
        free(previous);
        free(text);
    }
}

static void print_notes(const gb_table *table, const column_shape *shapes, size_t line,
                        size_t indent, FILE *out) {
    for (size_t column = 0; column < table->column_count; column++) {
        if (!is_at(table, shapes, column, GB_BELOW_ROW))
            continue;
        char *note = gb_cell_readable(gb_table_cell(table, line - 1, column)), *rest = NULL;
        for (char *part = strtok_r(note, "\r\n", &rest); part;
             part = strtok_r(NULL, "\r\n", &rest)) {
            char *text = gb_escape_terminal(part);
            fprintf(out, "%*s%s\n", (int)(indent + GAP + GAP), "", text);
            free(text);
        }
        free(note);
    }
}

void gb_layout_terminal(const gb_table *table, FILE *out) {
    column_shape *shapes = measure_columns(table);
    size_t indent = 0;
    for (size_t column = 0; column < table->column_count; column++)
        if (is_at(table, shapes, column, GB_ABOVE_ROWS))
            indent = GAP;
    print_line(table, shapes, 0, indent, out);
    for (size_t line = 1; line <= table->row_count; line++) {
        print_groups(table, shapes, line, out);
        print_line(table, shapes, line, indent, out);
        print_notes(table, shapes, line, indent, out);
    }
    free(shapes);
}

static void print_markdown_line(const gb_table *table, const column_shape *shapes, size_t line,
                                FILE *out) {
    for (size_t column = 0; column < table->column_count; column++) {
        if (!shapes[column].shown)
            continue;
        char *text = escaped_text(table, line, column, gb_escape_markdown);
        fprintf(out, "| %s ", text);
        free(text);
    }
    fputs("|\n", out);
}

void gb_layout_markdown(const gb_table *table, FILE *out) {
    column_shape *shapes = measure_columns(table);
    print_markdown_line(table, shapes, 0, out);
    for (size_t column = 0; column < table->column_count; column++)
        if (shapes[column].shown)
            fputs(shapes[column].holds_numbers ? "|---:" : "|---", out);
    fputs("|\n", out);
    for (size_t line = 1; line <= table->row_count; line++)
        print_markdown_line(table, shapes, line, out);
    free(shapes);
}
