/* Matrix Market's .mtx: a banner, comments, a line of sizes, then one entry on each line. The
 * matrix is made dense and column-major, with both triangles filled in. */
#include <float.h>

#include "io/formats.h"

enum { LONGEST_LINE = 1024, MOST_WORDS = 6 };

enum { ARRAY, COORDINATE };
enum { PATTERN = 2 };
enum { GENERAL, SYMMETRIC, SKEW_SYMMETRIC };
static const char *const layouts[] = {"array", "coordinate"};
static const char *const fields[] = {"real", "integer", "pattern", "double", "unsigned-integer"};
static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric"};

typedef struct {
    const gb_read_request *request;
    gb_lines lines;
    char text[LONGEST_LINE + 1];
    const char *words[MOST_WORDS];
    int word_count; /* 0 after the last line */
    int layout, field, symmetry;
    int64_t entries, comments;
    gb_array matrix;
} reader;

#define FAIL_HERE(self, ...) gb_fail_at((self)->request->path, (self)->lines.number, __VA_ARGS__)

/* Passes over blank lines, and over comments unless the banner, which looks like one, is due. */
static gb_status next_words(reader *self, bool wants_banner) {
    int64_t since = self->lines.number;
    for (self->word_count = 0; self->word_count == 0;) {
        gb_line line;
        if (gb_lines_next(&self->lines, &line) || gb_lines_check_gap(&self->lines, since))
            return gb_failure();
        if (!line.text)
            break;
        const char *comment = wants_banner ? NULL : memchr(line.text, '%', line.length);
        bool starts_word = comment && (comment == line.text || strchr(" \t", comment[-1]));
        size_t length = starts_word ? (size_t)(comment - line.text) : line.length;
        if (length > LONGEST_LINE)
            return FAIL_HERE(self, "the line is longer than the format's 1024 characters");
        memcpy(self->text, line.text, length);
        self->text[length] = '\0';
        char *rest = self->text;
        for (const char *word; self->word_count < MOST_WORDS && (word = strsep(&rest, " \t"));)
            if (*word)
                self->words[self->word_count++] = word;
        self->comments += starts_word && self->word_count == 0;
    }
    return GB_OK;
}

#define CHOOSE(what, word, names, choice)                                                          \
    GB_CHOOSE(what " in the banner", gb_excerpt_of(self->words[word]).text, names, choice)

static gb_status read_banner(reader *self) {
    if (next_words(self, true))
        return gb_failure();
    if (self->word_count != 5 ||
        (strcasecmp(self->words[0], "%%MatrixMarket") != 0 &&
         strcasecmp(self->words[0], "%MatrixMarket") != 0) ||
        strcasecmp(self->words[1], "matrix") != 0)
        return FAIL_HERE(self, "a .mtx file starts with a banner such as "
                               "%%%%MatrixMarket matrix array real general");
    if (CHOOSE("layout", 2, layouts, &self->layout) || CHOOSE("field", 3, fields, &self->field) ||
        CHOOSE("symmetry", 4, symmetries, &self->symmetry))
        return FAIL_HERE(self, "%s", gb_error_message());
    if (self->field == PATTERN && (self->layout == ARRAY || self->symmetry == SKEW_SYMMETRIC))
        return FAIL_HERE(self, "a pattern has no values, so it cannot be %s",
                         self->layout == ARRAY ? "an array" : "skew-symmetric");
    return GB_OK;
}

static gb_status read_sizes(reader *self, gb_input *input) {
    static const char *const counted[] = {"rows", "columns", "entries"};
    if (next_words(self, false))
        return gb_failure();
    if (self->word_count == 0)
        return gb_refuse(self->request->path, "the file is truncated: it ends before its sizes");
    int64_t sizes[3] = {0};
    bool is_valid = self->word_count == (self->layout == ARRAY ? 2 : 3);
    for (int i = 0; is_valid && i < self->word_count; i++) {
        is_valid = !self->words[i][strspn(self->words[i], "0123456789")];
        sizes[i] = strtoll(self->words[i], NULL, 10);
        if (sizes[i] > GB_MAX_ROWS)
            return FAIL_HERE(self, "this line claims %s %s; the limit is 2^40",
                             gb_excerpt_of(self->words[i]).text, counted[i]);
    }
    int64_t rows = sizes[0], cols = sizes[1];
    if (!is_valid)
        return FAIL_HERE(self, "this line should count the %s",
                         self->layout == ARRAY ? "rows and columns" : "rows, columns and entries");
    if (self->symmetry != GENERAL && rows != cols)
        return FAIL_HERE(self, "a %s matrix is square, but this is %" PRId64 " x %" PRId64,
                         symmetries[self->symmetry], rows, cols);
    if (gb_input_new(gb_matrix(self->request->type, rows, cols), input))
        return gb_fail(gb_failure(), "%s:%" PRId64 ": %s", self->request->path, self->lines.number,
                       gb_error_message());
    input->array.row_stride = 1;
    input->array.col_stride = rows;
    self->matrix = input->array;
    self->entries = self->layout == COORDINATE    ? sizes[2]
                    : self->symmetry == GENERAL   ? rows * cols
                    : self->symmetry == SYMMETRIC ? rows * (rows + 1) / 2
                                                  : rows * (rows - 1) / 2;
    return GB_OK;
}

static gb_status read_index(const reader *self, int word, int64_t count, int64_t *index) {
    *index = gb_cell_count(self->words[word]) - 1;
    if (*index >= 0 && *index < count)
        return GB_OK;
    return FAIL_HERE(self, "the %s is \"%s\", and must be from 1 to %" PRId64,
                     word == 0 ? "row" : "column", gb_excerpt_of(self->words[word]).text, count);
}

/* An entry that is given again is added, as in a matrix that is assembled from parts. */
static gb_status add_to_element(const reader *self, int64_t row, int64_t col, double value) {
    double before = gb_array_at(&self->matrix, row, col),
           sum = before == 0 ? value : before + value;
    bool overflows = isfinite(before) && isfinite(value) &&
                     fabs(sum) > (self->matrix.type == GB_F32 ? FLT_MAX : DBL_MAX);
    const char *fault = gb_value_fault(self->request, sum, overflows ? GB_OVERFLOWS : GB_FITS);
    if (fault)
        return FAIL_HERE(self, "this entry and its repeats add up to %g, %s", sum, fault);
    gb_value_store(&self->matrix, col * self->matrix.rows + row, sum);
    return GB_OK;
}

static gb_status store(const reader *self, int64_t row, int64_t col, const char *word, int sign) {
    gb_number number = {0};
    const char *fault = "which is not a number";
    if (gb_cell_number(word, self->matrix.type, &number) && number.mark != ',')
        fault = gb_value_fault(self->request, sign * number.value, number.fit);
    if (!fault && sign < 0 && row == col && number.value != 0)
        fault = "but a skew-symmetric matrix has zeros on its diagonal";
    if (fault)
        return FAIL_HERE(self, "the value is \"%s\", %s", gb_excerpt_of(word).text, fault);
    return add_to_element(self, row, col, sign * number.value);
}

static gb_status read_entry(reader *self, int64_t row, int64_t col) {
    int expected = 2 * (self->layout == COORDINATE) + (self->field != PATTERN);
    if (self->word_count != expected)
        return FAIL_HERE(self, "this line has too %s: an entry is %s",
                         self->word_count < expected ? "little" : "much",
                         expected == 1   ? "one value"
                         : expected == 2 ? "a row and a column"
                                         : "a row, a column and a value");
    const char *value = self->field == PATTERN ? "1" : self->words[expected - 1];
    if ((self->layout == COORDINATE && (read_index(self, 0, self->matrix.rows, &row) ||
                                        read_index(self, 1, self->matrix.cols, &col))) ||
        store(self, row, col, value, 1))
        return gb_failure();
    if (self->symmetry == GENERAL || (self->symmetry == SYMMETRIC && row == col))
        return GB_OK;
    return store(self, col, row, value, self->symmetry == SYMMETRIC ? 1 : -1);
}

/* Where an array's column starts. */
static int64_t first_row(const reader *self, int64_t col) {
    return self->symmetry == GENERAL ? 0 : col + (self->symmetry == SKEW_SYMMETRIC);
}

static gb_status read_entries(reader *self) {
    int64_t col = 0, row = first_row(self, 0);
    for (int64_t done = 0; done < self->entries; done++) {
        if (next_words(self, false))
            return gb_failure();
        if (self->word_count == 0)
            return gb_refuse(self->request->path,
                             "the file is truncated: it has %" PRId64 " of its %" PRId64 " entries",
                             done, self->entries);
        if (read_entry(self, row, col))
            return gb_failure();
        if (++row >= self->matrix.rows)
            row = first_row(self, ++col);
    }
    if (next_words(self, false))
        return gb_failure();
    if (self->word_count)
        return FAIL_HERE(self,
                         "there is more than the %" PRId64
                         " entries that the banner and the sizes call for",
                         self->entries);
    return GB_OK;
}

gb_status gb_read_matrix_market(gb_stream *stream, const gb_read_request *request, gb_input *input,
                                char *note) {
    if (request->label)
        return gb_refuse(request->path,
                         "a .mtx file has no column of classes; use a table or .npy");
    if (request->ignore && *request->ignore)
        return gb_refuse(request->path, "ignore does not apply to a .mtx file");
    reader self = {.request = request, .lines = {.stream = stream}};
    bool failed = read_banner(&self) || read_sizes(&self, input) || read_entries(&self);
    if (!failed)
        GB_NOTE(note, "Matrix Market %s %s %s, %" PRId64 " entr%s", layouts[self.layout],
                fields[self.field], symmetries[self.symmetry], self.entries,
                self.entries == 1 ? "y" : "ies");
    gb_lines_describe(&self.lines, self.comments, note);
    gb_lines_free(&self.lines);
    return failed ? gb_failure() : GB_OK;
}
