#include "io/sample.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "io/cell.h"

/* Rows can be megabytes long, and then a few must do. */
enum { SAMPLE_BYTES = 1 << 20, FEWEST_ROWS = 3, MOST_HEADING_LINES = 8 };

static gb_status read_rows(gb_lines *lines, char separator, gb_sample *sample) {
    gb_lines_rewind(lines);
    sample->separator = separator;
    size_t bytes = 0;
    for (sample->count = 0; sample->count < GB_SAMPLE_ROWS; sample->count++) {
        gb_row *row = &sample->rows[sample->count];
        if (sample->count >= FEWEST_ROWS && bytes > SAMPLE_BYTES)
            break;
        size_t start = lines->next;
        if (gb_row_read(lines, separator, row))
            return gb_failure();
        if (row->count == 0)
            break;
        bytes += lines->next - start;
    }
    return GB_OK;
}

/* How much this row speaks for the separator that it was split at. */
static int64_t row_score(const gb_row *row, char separator) {
    /* Commas stand for tables of one column too, or "1,5" would be a number to all others. */
    if (row->count == 1 && separator != ',')
        return 0;
    int64_t numbers = 0, garbled = 0;
    for (int64_t column = 0; column < row->filled; column++) {
        numbers += gb_reads_as_number(gb_row_cell(row, column));
        garbled += gb_cell_is_garbled(gb_row_cell(row, column), separator);
    }
    /* The wrong separator also frees a few numbers, but leaves pieces of others behind. */
    return garbled ? numbers + 1 : 16 * numbers;
}

static bool has_text(const gb_row *row) {
    for (int64_t column = 0; column < row->filled; column++)
        if (!gb_reads_as_number(gb_row_cell(row, column)))
            return true;
    return false;
}

/* Finds the width whose rows score most together, and returns that score. Text above that line is
 * taken for a heading, whose words may be numbers by chance. */
static int64_t choose_width(gb_sample *sample, int64_t first_line) {
    int64_t scores[GB_SAMPLE_ROWS], best = 0;
    for (int i = 0; i < sample->count; i++)
        scores[i] = sample->rows[i].line < first_line && has_text(&sample->rows[i])
                        ? 0
                        : row_score(&sample->rows[i], sample->separator);
    for (int i = 0; i < sample->count; i++) {
        int64_t total = 0;
        for (int j = i; scores[i] > 0 && j < sample->count; j++)
            total += sample->rows[j].count == sample->rows[i].count ? scores[j] : 0;
        if (total > best) {
            best = total;
            sample->typical = i;
            sample->width = sample->rows[i].count;
        }
    }
    return best;
}

static void find_numeric_columns(gb_sample *sample) {
    int *votes = gb_new(sample->width, sizeof *votes);
    int voters = 0;
    for (int i = sample->typical; i < sample->count; i++) {
        const gb_row *row = &sample->rows[i];
        if (row->count != sample->width || row_score(row, sample->separator) == 0)
            continue;
        voters++;
        sample->filled = gb_max(sample->filled, row->filled);
        for (int64_t column = 0; column < row->filled; column++)
            votes[column] += gb_sample_means_number(sample, row, column);
    }
    sample->is_numeric = gb_new(sample->width, sizeof *sample->is_numeric);
    for (int64_t column = 0; column < sample->width; column++)
        sample->is_numeric[column] = 2 * votes[column] >= voters;
    free(votes);
}

static gb_status fail_without_numbers(const gb_lines *lines, const gb_sample *sample) {
    const char *path = lines->stream->path;
    if (sample->count == 0)
        return gb_fail(GB_BAD_INPUT, "%s: the file has only blank lines and comments", path);
    /* On a header alone, the fault more likely comes from splitting at the wrong separator. */
    for (int i = 0; lines->number > 1 && i < sample->count; i++)
        if (sample->rows[i].fault)
            return gb_fail_at(path, sample->rows[i].line, "%s", sample->rows[i].fault);
    return gb_fail(GB_BAD_INPUT,
                   "%s: no row of numbers, as far as line %" PRId64
                   "; cells may be separated by commas, semicolons, bars, tabs or spaces",
                   path, sample->rows[sample->count - 1].line);
}

/* Whether the rows are even, and no cell holds a value beside other words. Spaces could then only
 * cut the numbers off labels such as "Sample 7". */
static bool is_split_cleanly(const gb_sample *sample) {
    for (int i = sample->typical; i < sample->count; i++) {
        const gb_row *row = &sample->rows[i];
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
                chosen == '\t' && sample->count - sample->typical > 1 && is_split_cleanly(sample);
            int64_t line = sample->rows[sample->typical].line;
            first_line = line <= MOST_HEADING_LINES ? line : 0;
        }
    }
    if (read_rows(lines, chosen, sample))
        return gb_failure();
    if (choose_width(sample, 0) == 0)
        return fail_without_numbers(lines, sample);
    gb_lines_rewind(lines);
    lines->keeps_start = false;
    find_numeric_columns(sample);
    return GB_OK;
}

void gb_sample_free(gb_sample *sample) {
    for (int i = 0; i < GB_SAMPLE_ROWS; i++)
        gb_row_free(&sample->rows[i]);
    free(sample->is_numeric);
    sample->is_numeric = NULL;
}

bool gb_sample_fits(const gb_sample *sample, const gb_row *row) {
    return row->count >= sample->filled && row->filled <= sample->width;
}

bool gb_sample_means_number(const gb_sample *sample, const gb_row *row, int64_t column) {
    const char *cell = gb_row_cell(row, column);
    return gb_reads_as_number(cell) || gb_cell_is_garbled(cell, sample->separator);
}

gb_census gb_sample_census(const gb_sample *sample, const gb_row *row) {
    gb_census found = {0};
    for (int64_t column = 0; column < sample->width; column++) {
        if (!sample->is_numeric[column])
            continue;
        found.columns++;
        found.numbers += gb_sample_means_number(sample, row, column);
        found.missing += gb_cell_is_missing(gb_row_cell(row, column));
    }
    return found;
}

bool gb_sample_is_whole_row(const gb_sample *sample, const gb_row *row) {
    gb_census found = gb_sample_census(sample, row);
    return gb_sample_fits(sample, row) && found.numbers == found.columns;
}

gb_column_trend gb_sample_trend(const gb_sample *sample, int first, int64_t column) {
    int64_t start = gb_cell_count(gb_row_cell(&sample->rows[first], column));
    gb_column_trend found = {.is_whole_numbers = true, .counts_rows = start == 0 || start == 1};
    for (int i = first; i < sample->count; i++) {
        int64_t value = gb_cell_count(gb_row_cell(&sample->rows[i], column));
        found.is_whole_numbers &= value >= 0;
        found.counts_rows &= value == start + i - first;
    }
    return found;
}
