#include <ctype.h>

#include <csv.h>

#include "io/table.h"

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

/* The cell lies in the row's text already, with a spare character after it. */
static void add_cell(gb_row *row, size_t start, size_t end) {
    if (row->count == GB_MAX_COLUMNS) {
        row->fault = "the row has more than the limit of 1048576 columns";
        return;
    }
    gb_line cell = trimmed((gb_line){row->text->str + start, end - start});
    start = cell.text - row->text->str;
    row->text->str[start + cell.length] = '\0';
    if (row->count == row->starts->len)
        g_array_set_size(row->starts, 2 * row->count + 1);
    g_array_index(row->starts, size_t, row->count++) = start;
    row->filled = cell.length ? row->count : row->filled;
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
    g_string_append_len(row->text, line.text, (gssize)line.length);
    for (size_t start = 0, end = 0; end <= line.length; start = ++end) {
        while (end < line.length && !separates(line.text[end], separator))
            end++;
        if (end > start || separator != ' ')
            add_cell(row, start, end);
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
    if (!text && quoted->separator == ' ')
        return;
    GString *all = g_string_append_len(quoted->row->text, text, (gssize)length);
    g_string_append_c(all, '\0');
    add_cell(quoted->row, all->len - 1 - length, all->len - 1);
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

gb_status gb_row_read(gb_lines *lines, char separator, gb_row *row) {
    *row = (gb_row){.wants_tagged = row->wants_tagged,
                    .starts = row->starts ? row->starts : GB_ARRAY_OF(size_t),
                    .text = row->text ? row->text : g_string_new(NULL)};
    for (int64_t since = lines->number;; row->count = 0) {
        g_string_truncate(row->text, 0);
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
            add_cell(row, 0, 0); /* so that it is not taken for the end */
        /* A lone "" is how a table of one column writes a missing value. */
        if (row->filled > 0 || row->fault || (row->count == 1 && row->starts_quoted))
            return GB_OK;
        ++*(row->count > 1 ? &row->empty_rows : &row->blank_lines);
    }
}

void gb_row_free(gb_row *row) {
    g_clear_pointer(&row->starts, g_array_unref);
    if (row->text)
        g_string_free(row->text, true);
}

/* ---- The sample ---- */

/* Rows can be megabytes long, and then a few must do. */
enum { SAMPLE_BYTES = 1 << 20, FEWEST_ROWS = 3, MOST_HEADING_LINES = 8 };

static gb_status read_rows(gb_lines *lines, char separator, gb_sample *sample) {
    lines->next = lines->number = 0;
    sample->separator = separator;
    for (sample->end = sample->rows; sample->end < sample->rows + GB_SAMPLE_ROWS; sample->end++) {
        if (sample->end >= sample->rows + FEWEST_ROWS && lines->next > SAMPLE_BYTES)
            break;
        if (gb_row_read(lines, separator, sample->end))
            return gb_failure();
        if (sample->end->count == 0)
            break;
    }
    return GB_OK;
}

/* How much this row speaks for the separator that it was split at. Text above the first line is
 * taken for a heading, whose words may be numbers by chance. */
static int64_t row_score(const gb_row *row, char separator, int64_t first_line) {
    /* Commas stand for tables of one column too, or "1,5" would be a number to all others. */
    if (row->count == 1 && separator != ',')
        return 0;
    int64_t numbers = 0, garbled = 0;
    for (int64_t column = 0; column < row->filled; column++) {
        numbers += gb_reads_as_number(gb_row_cell(row, column));
        garbled += gb_cell_is_garbled(gb_row_cell(row, column), separator);
    }
    if (row->line < first_line && numbers < row->filled)
        return 0;
    /* The wrong separator also frees a few numbers, but leaves pieces of others behind. */
    return garbled ? numbers + 1 : 16 * numbers;
}

/* Finds the width whose rows score most together, and returns that score. */
static int64_t choose_width(gb_sample *sample, int64_t first_line) {
    int64_t best = 0;
    GB_EACH_ROW (row, sample, sample->rows)
        row->score = row_score(row, sample->separator, first_line);
    GB_EACH_ROW (row, sample, sample->rows) {
        int64_t total = 0;
        GB_EACH_ROW (later, sample, row)
            total += row->score && later->count == row->count ? later->score : 0;
        if (total > best) {
            best = total;
            sample->typical = row;
            sample->width = row->count;
        }
    }
    return best;
}

static void find_numeric_columns(gb_sample *sample) {
    g_autofree int *votes = gb_new(sample->width, sizeof *votes);
    int voters = 0;
    GB_EACH_ROW (row, sample, sample->typical) {
        if (row->count != sample->width || row->score == 0)
            continue;
        voters++;
        sample->filled = MAX(sample->filled, row->filled);
        for (int64_t column = 0; column < row->filled; column++)
            votes[column] += gb_sample_means_number(sample, row, column);
    }
    sample->is_numeric = gb_new(sample->width, sizeof *sample->is_numeric);
    for (int64_t column = 0; column < sample->width; column++) {
        sample->is_numeric[column] = 2 * votes[column] >= voters;
        sample->numeric += sample->is_numeric[column];
    }
}

static gb_status fail_without_numbers(const gb_lines *lines, const gb_sample *sample) {
    const char *path = lines->stream->path;
    if (sample->end == sample->rows)
        return gb_refuse(path, "the file has only blank lines and comments");
    /* On a header alone, the fault more likely comes from splitting at the wrong separator. */
    GB_EACH_ROW (row, sample, sample->rows)
        if (row->fault && lines->number > 1)
            return gb_fail_at(path, row->line, "%s", row->fault);
    return gb_refuse(path,
                     "no row of numbers, as far as line %" PRId64
                     "; cells may be separated by commas, semicolons, bars, tabs or spaces",
                     sample->end[-1].line);
}

/* Whether the rows are even, and no cell holds a value beside other words. Spaces could then only
 * cut the numbers off labels such as "Sample 7". */
static bool is_split_cleanly(const gb_sample *sample) {
    GB_EACH_ROW (row, sample, sample->typical) {
        if (row->count != sample->width)
            return false;
        for (int64_t column = 0; column < row->filled; column++) {
            const char *cell = gb_row_cell(row, column), *space = strrchr(cell, ' ');
            gb_number last;
            if (gb_cell_is_garbled(cell, sample->separator) ||
                (space && gb_cell_number(space + 1, GB_F64, &last) && last.mark))
                return false;
        }
    }
    return true;
}

gb_status gb_sample_read(gb_lines *lines, gb_sample *sample) {
    lines->keeps_start = true;
    char chosen = ',';
    int64_t best = 0, first_line = 0;
    bool tabs_suffice = false;
    /* In a tie the earlier wins, being less likely to stand within a cell. */
    for (const char *separator = "\t|;, "; *separator; separator++) {
        if (*separator == ' ' && tabs_suffice)
            break;
        if (read_rows(lines, *separator, sample))
            return gb_failure();
        int64_t score = choose_width(sample, first_line);
        if (score > best) {
            best = score;
            chosen = *separator;
            tabs_suffice =
                chosen == '\t' && sample->end - sample->typical > 1 && is_split_cleanly(sample);
            first_line = sample->typical->line <= MOST_HEADING_LINES ? sample->typical->line : 0;
        }
    }
    if (read_rows(lines, chosen, sample))
        return gb_failure();
    if (choose_width(sample, 0) == 0)
        return fail_without_numbers(lines, sample);
    lines->next = lines->number = 0;
    lines->keeps_start = false;
    find_numeric_columns(sample);
    GB_EACH_ROW (row, sample, sample->rows)
        gb_sample_judge(sample, row);
    return GB_OK;
}

void gb_sample_free(gb_sample *sample) {
    for (int i = 0; i < GB_SAMPLE_ROWS; i++)
        gb_row_free(&sample->rows[i]);
    g_clear_pointer(&sample->is_numeric, g_free);
}

bool gb_sample_means_number(const gb_sample *sample, const gb_row *row, int64_t column) {
    const char *cell = gb_row_cell(row, column);
    return gb_reads_as_number(cell) || gb_cell_is_garbled(cell, sample->separator);
}

void gb_sample_judge(const gb_sample *sample, gb_row *row) {
    for (int64_t column = 0; column < MAX(sample->width, row->filled); column++) {
        bool is_numeric = column < sample->width && sample->is_numeric[column];
        bool is_number = gb_sample_means_number(sample, row, column);
        row->all_numbers += is_number;
        row->numbers += is_numeric && is_number;
        row->missing += is_numeric && gb_cell_is_missing(gb_row_cell(row, column));
    }
    /* Give or take separators at its end. */
    row->fits = row->count >= sample->filled && row->filled <= sample->width;
    row->is_whole = row->fits && row->numbers == sample->numeric;
}
