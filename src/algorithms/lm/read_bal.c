/* "Bundle Adjustment in the Large": three counts, the observations, the cameras and the points.
 * The inputs grow as values arrive, so a false count costs no memory. */
#include "algorithms/lm/read.h"

#include <inttypes.h>

#include "base/text.h"

enum { CAMERAS, POINTS, OBSERVATIONS };

/* These stand on one line each, which shows at once where a value is missing. */
static gb_status end_line(lm_words *words, const char *what) {
    if (lm_line_has_word(words))
        return lm_fail_at(words, 0, "this line has more than %s", what);
    return lm_skip_blank_lines(words);
}

static gb_status read_counts(lm_words *words, int64_t *counts) {
    static const char *const names[] = {"BAL's count of cameras", "BAL's count of points",
                                        "BAL's count of observations"};
    for (int i = CAMERAS; i <= OBSERVATIONS; i++) {
        int most = i == OBSERVATIONS ? LM_MOST_FACTORS
                   : i == POINTS     ? LM_MOST_VERTICES
                                     : LM_MOST_CAMERAS;
        if (lm_next_count(words, names[i], &counts[i]))
            return gb_failure();
        if (counts[i] < 1 || counts[i] > most)
            return lm_fail_at(words, 0, "%s must be from 1 to %d, not %" PRId64, names[i], most,
                              counts[i]);
    }
    return end_line(words, "BAL's three counts");
}

static gb_status read_observation(lm_reader *reader, const int64_t *counts, int64_t index) {
    static const char *const names[] = {"camera", "point"};
    static const char *const expected[] = {"an observation's camera", "an observation's point"};
    lm_words *words = &reader->words;
    gb_input *inputs = reader->problem->inputs;
    if (!words->rest.text)
        return lm_fail_at(words, 0,
                          "the file is cut short after %" PRId64 " of %" PRId64 " observations",
                          index, counts[OBSERVATIONS]);
    lm_factor_row *factor = lm_grow_to(&inputs[LM_FACTORS], GB_I32, 3, index);
    double *measurement = lm_grow_to(&inputs[LM_MEASUREMENTS], GB_F64, 2, index);
    int64_t *line = lm_grow_to(&reader->factor_lines, GB_I64, 1, index);
    if (!factor || !measurement || !line)
        return gb_failure();
    *line = words->lines.number;
    factor->is_active = true;
    for (int end = CAMERAS; end <= POINTS; end++) {
        int64_t number = 0;
        if (lm_next_count(words, expected[end], &number))
            return gb_failure();
        if (number >= counts[end])
            return lm_fail_at(
                words, 0, "%s %" PRId64 " is out of range: there are %" PRId64 ", counted from 0",
                names[end], number, counts[end]);
        factor->ends[end] = (int32_t)(end * counts[CAMERAS] + number);
    }
    if (lm_next_reals(words, "an observation's two coordinates", 2, measurement))
        return gb_failure();
    return end_line(words, "an observation's four values");
}

static gb_status read_vertices(lm_reader *reader, const int64_t *counts) {
    gb_input *inputs = reader->problem->inputs;
    reader->words.spans_lines = true;
    for (int64_t row = 0, next = 0; row < counts[CAMERAS] + counts[POINTS]; row++) {
        bool is_camera = row < counts[CAMERAS];
        int size = is_camera ? 9 : 3;
        lm_vertex_row *vertex = lm_grow_to(&inputs[LM_VERTICES], GB_I64, 2, row);
        if (!vertex || !lm_grow_to(&inputs[LM_STATES], GB_F64, 1, next + size) ||
            lm_read_state(reader, is_camera ? "a camera's 9 values" : "a point's 3 values", size,
                          (double *)inputs[LM_STATES].array.data + next))
            return gb_failure();
        vertex->id = row;
        next += size;
    }
    return lm_skip_blank_lines(&reader->words);
}

gb_status lm_read_bal(lm_reader *reader) {
    int64_t counts[3] = {0};
    if (read_counts(&reader->words, counts))
        return gb_failure();
    for (int64_t i = 0; i < counts[OBSERVATIONS]; i++)
        if (read_observation(reader, counts, i))
            return gb_failure();
    if (read_vertices(reader, counts))
        return gb_failure();
    if (reader->words.rest.text)
        return lm_fail_at(
            &reader->words, 0,
            "values go on after the last point, so the first line's counts are wrong");
    gb_values *params = &reader->problem->params;
    lm_set_problem(params, "bal");
    gb_set_int(params, "cameras", counts[CAMERAS]);
    gb_set_int(params, "points", counts[POINTS]);
    gb_set_int(params, "landmarks", 0);
    gb_set_int(params, "factors", counts[OBSERVATIONS]);
    gb_append_text(reader->note, GB_NOTE_SIZE,
                   "%" PRId64 " cameras, %" PRId64 " points, %" PRId64 " observations; BAL",
                   counts[CAMERAS], counts[POINTS], counts[OBSERVATIONS]);
    return GB_OK;
}
