#include "io/rows.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include <csv.h>

#include "io/bounds.h"
#include "io/cell.h"

static bool is_blank(char character) {
    return character == ' ' || character == '\t';
}

static gb_line trimmed(gb_line text) {
    for (; text.length > 0 && is_blank(*text.text); text.length--)
        text.text++;
    while (text.length > 0 && is_blank(text.text[text.length - 1]))
        text.length--;
    return text;
}

static void add_cell(gb_row *row, gb_line cell) {
    cell = trimmed(cell);
    if (row->count == GB_MAX_COLUMNS) {
        row->fault = "the row has more than the limit of 1048576 columns";
        return;
    }
    if (row->used + cell.length >= row->capacity) {
        row->capacity = 2 * (row->used + cell.length + 1);
        char *text = gb_new(row->capacity, 1);
        if (row->text)
            memcpy(text, row->text, row->used);
        free(row->text);
        row->text = text;
    }
    gb_list_add(&row->starts, &row->used);
    memcpy(row->text + row->used, cell.text, cell.length);
    row->used += cell.length;
    row->text[row->used++] = '\0';
    row->count++;
    if (cell.length > 0)
        row->filled = row->count;
}

static bool separates(char character, char separator) {
    return character == separator || (separator == ' ' && character == '\t');
}

/* A comment after the last number of a row. Elsewhere a # may belong to a label. */
static gb_line without_remark(gb_line line) {
    const char *hash = memchr(line.text, '#', line.length);
    if (!hash || hash == line.text || !is_blank(hash[-1]) || !isspace((unsigned char)hash[1]))
        return line;
    gb_line before = {.text = line.text, .length = (size_t)(hash - line.text)};
    gb_line content = trimmed(before);
    bool follows_number =
        content.length > 0 && isdigit((unsigned char)content.text[content.length - 1]);
    return follows_number ? (gb_line){line.text, content.text + content.length - line.text} : line;
}

static void split_plain(gb_line line, char separator, gb_row *row) {
    for (size_t start = 0, end = 0; end <= line.length; start = ++end) {
        while (end < line.length && !separates(line.text[end], separator))
            end++;
        if (end > start || separator != ' ')
            add_cell(row, (gb_line){.text = line.text + start, .length = end - start});
    }
}

static int64_t count_quotes(gb_line line) {
    int64_t count = 0;
    for (size_t i = 0; i < line.length; i++)
        count += line.text[i] == '"';
    return count;
}

/* Quotes within a cell, as in 12" or in a title, are ordinary characters. */
static bool has_quoted_cell(gb_line line, char separator) {
    bool starts_cell = true;
    for (size_t i = 0; i < line.length; i++) {
        if (starts_cell && line.text[i] == '"')
            return true;
        starts_cell = separates(line.text[i], separator) || (starts_cell && is_blank(line.text[i]));
    }
    return false;
}

typedef struct {
    gb_row *row;
    char separator;
    bool is_complete;
} quoted_row;

static void on_cell(void *text, size_t length, void *context) {
    quoted_row *quoted = context;
    /* NULL is an empty cell without quotes, which between spaces is only more space. */
    if (text || quoted->separator != ' ')
        add_cell(quoted->row, (gb_line){.text = text ? text : "", .length = length});
}

static void on_row_end(int terminator, void *context) {
    (void)terminator;
    ((quoted_row *)context)->is_complete = true;
}

static bool feed_line(struct csv_parser *parser, gb_line line, quoted_row *quoted) {
    for (size_t i = 0; i <= line.length; i++) {
        const char *character = i < line.length ? &line.text[i] : "\n";
        if (separates(*character, quoted->separator))
            character = &quoted->separator;
        if (csv_parse(parser, character, 1, on_cell, on_row_end, quoted) != 1)
            return false;
    }
    return true;
}

/* Takes more lines while a quote is open. */
static gb_status split_quoted(gb_lines *lines, gb_line line, char separator, gb_row *row) {
    struct csv_parser parser;
    /* A lenient parser would join the rows between two stray quotes into one cell. */
    csv_init(&parser, CSV_STRICT | CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_blk_size(&parser, 1 << 12);
    quoted_row quoted = {.row = row, .separator = separator};
    gb_status status = GB_OK;
    for (size_t total = 0; !status && !row->fault && !quoted.is_complete;) {
        total += line.length + 1;
        if (!line.text || total > GB_MAX_LINE_BYTES)
            row->fault = "a quote that opens in this row is never closed";
        else if (!feed_line(&parser, line, &quoted))
            row->fault = "a quote is unmatched or out of place; within a quoted cell, double it";
        else if (!quoted.is_complete)
            status = gb_lines_next(lines, &line);
    }
    csv_free(&parser);
    return status;
}

static void clear_cells(gb_row *row) {
    row->starts.item_size = sizeof(size_t);
    row->starts.count = row->used = 0;
    row->count = row->filled = 0;
    row->fault = NULL;
}

gb_status gb_row_read(gb_lines *lines, char separator, gb_row *row) {
    row->comments = row->blank_lines = row->empty_rows = 0;
    for (int64_t since = lines->number;;) {
        clear_cells(row);
        gb_line line;
        if (gb_lines_next(lines, &line) || gb_lines_check_gap(lines, since))
            return gb_failure();
        if (!line.text)
            return GB_OK;
        row->line = lines->number;
        const char *start = trimmed(line).text;
        row->starts_quoted = *start == '"';
        row->quotes = count_quotes(line);
        bool is_comment = *start == '#' && !gb_starts_with_cell_error(start);
        row->is_tagged = is_comment && row->wants_tagged && isalnum((unsigned char)start[1]);
        row->comments += is_comment;
        if (is_comment && !row->is_tagged)
            continue;
        if (row->is_tagged || !row->quotes || !has_quoted_cell(line, separator))
            split_plain(without_remark(line), separator, row);
        else if (split_quoted(lines, line, separator, row))
            return gb_failure();
        if (row->fault && row->count == 0)
            add_cell(row, (gb_line){.text = ""}); /* so that it is not taken for the end */
        /* A lone "" is how a table of one column writes a missing value. */
        if (row->filled > 0 || row->fault || (row->count == 1 && row->starts_quoted))
            return GB_OK;
        ++*(row->count > 1 ? &row->empty_rows : &row->blank_lines);
    }
}

const char *gb_row_cell(const gb_row *row, int64_t column) {
    return column < row->count ? row->text + ((const size_t *)row->starts.items)[column] : "";
}

bool gb_row_is_all_quoted(const gb_row *row) {
    return row->quotes >= 2 * row->filled;
}

bool gb_rows_are_adjacent(const gb_row *upper, const gb_row *lower) {
    return upper->line + 1 == lower->line;
}

void gb_row_free(gb_row *row) {
    gb_list_free(&row->starts);
    free(row->text);
    *row = (gb_row){0};
}
