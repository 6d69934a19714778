/* Words, numbers and growing inputs, for both formats. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "algorithms/lm/read.h"
#include "io/lines.h"

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static void advance(gb_line *line, size_t length) {
    line->text += length;
    line->length -= length;
}

bool lm_line_has_word(lm_words *words) {
    gb_line *rest = &words->rest;
    while (rest->length && is_blank(*rest->text))
        advance(rest, 1);
    return rest->length && *rest->text != '#';
}

gb_status lm_skip_blank_lines(lm_words *words) {
    for (int64_t since = words->lines.number; !lm_line_has_word(words);) {
        words->comments += words->lines.number > since && words->rest.length > 0;
        if (gb_lines_next(&words->lines, &words->rest) || gb_lines_check_gap(&words->lines, since))
            return gb_failure();
        if (!words->rest.text)
            break;
    }
    return GB_OK;
}

gb_status lm_next_word(lm_words *words, const char *what) {
    if (words->spans_lines && lm_skip_blank_lines(words))
        return gb_failure();
    if (!lm_line_has_word(words))
        return lm_fail_at(words, 0, "the %s is cut short: expected %s",
                          words->spans_lines ? "file" : "line", what);
    gb_line *rest = &words->rest;
    size_t length = 0;
    while (length < rest->length && !is_blank(rest->text[length]) && rest->text[length] != '#')
        length++;
    if (length >= sizeof words->word)
        return lm_fail_at(words, 0, "expected %s, not a word of %zu characters", what, length);
    memcpy(words->word, rest->text, length);
    words->word[length] = '\0';
    advance(rest, length);
    return GB_OK;
}

gb_status lm_next_count(lm_words *words, const char *what, int64_t *count) {
    if (lm_next_word(words, what))
        return gb_failure();
    /* Up to 2^63 - 1, since some programs keep a letter in an id's top byte. */
    size_t digits = strspn(words->word, "0123456789");
    uint64_t value = strtoull(words->word, NULL, 10);
    *count = (int64_t)value;
    if (digits == 0 || words->word[digits] || value > INT64_MAX)
        return lm_fail_at(words, 0, "expected %s, a whole number from 0, not \"%s\"", what,
                          gb_excerpt_of(words->word).text);
    return GB_OK;
}

gb_status lm_next_reals(lm_words *words, const char *what, int count, double *values) {
    for (int i = 0; i < count; i++) {
        if (lm_next_word(words, what))
            return gb_failure();
        char *end = NULL;
        values[i] = strtod(words->word, &end);
        if (*end || !isfinite(values[i]))
            return lm_fail_at(words, 0, "expected %s, and \"%s\" is not a %s", what,
                              gb_excerpt_of(words->word).text,
                              !*end              ? "finite number"
                              : strchr(end, ',') ? "number; write decimals with a point, and "
                                                   "part values with spaces"
                                                 : "number");
    }
    return GB_OK;
}

gb_status lm_read_state(lm_reader *reader, const char *what, int size, double *state) {
    for (int i = 0; i < size; i++) {
        if (lm_next_reals(&reader->words, what, 1, &state[i]))
            return gb_failure();
        if (reader->has_f32_states && fabs(state[i]) > FLT_MAX)
            return lm_fail_at(&reader->words, 0, "%g is not finite in f32", state[i]);
    }
    return GB_OK;
}

void *lm_grow_to(gb_input *input, gb_type type, int64_t columns, int64_t row) {
    if ((!input->mapping && gb_input_new(gb_matrix(type, 1, columns), input)) ||
        gb_input_reserve(input, row + 1))
        return NULL;
    return (char *)input->array.data + row * columns * gb_type_size(type);
}

void lm_set_problem(gb_values *params, const char *name) {
    for (int i = 0; i < params->count; i++)
        if (strcmp(params->items[i].name, "problem") == 0)
            gb_copy_text(params->items[i].text, sizeof params->items[i].text, name);
}
