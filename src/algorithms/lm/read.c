/* "Bundle Adjustment in the Large": three counts, the observations, the cameras and the points.
 * The inputs grow as values arrive, so a false count costs no memory. */
#include "algorithms/lm/read.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "io/input.h"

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

static gb_status read_bal(lm_reader *reader) {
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
    GB_NOTE(reader->note, "%" PRId64 " cameras, %" PRId64 " points, %" PRId64 " observations; BAL",
            counts[CAMERAS], counts[POINTS], counts[OBSERVATIONS]);
    return GB_OK;
}

/* ---- Telling BAL from g2o, and the checks that both need ---- */

static gb_status trim_and_check(lm_reader *reader) {
    lm_layout layout = lm_shape_of(&reader->problem->params);
    gb_input *inputs = reader->problem->inputs;
    if (gb_input_resize(&inputs[LM_STATES], layout.states) ||
        gb_input_resize(&inputs[LM_VERTICES], layout.vertices) ||
        gb_input_resize(&inputs[LM_FACTORS], layout.factors) ||
        gb_input_resize(&inputs[LM_MEASUREMENTS], layout.factors))
        return gb_failure();
    int64_t broken = lm_first_broken_factor(reader->problem);
    if (broken < 0)
        return GB_OK;
    return lm_fail_at(&reader->words, ((int64_t *)reader->factor_lines.array.data)[broken],
                      "the cost of this %s is not finite at the start, or it or a squared "
                      "derivative passes %g, the limit at precision %s: %s",
                      layout.problem == LM_BAL ? "observation" : "edge", lm_largest_square(&layout),
                      gb_text(&reader->problem->params, "precision"),
                      layout.problem == LM_BAL
                          ? "its point lies in the camera's plane, or a value is too large"
                          : "a value is too large");
}

static gb_status read_graph(lm_reader *reader) {
    lm_words *words = &reader->words;
    if (lm_skip_blank_lines(words))
        return gb_failure();
    if (!words->rest.text)
        return lm_fail_at(words, 0, "the file has only blank lines and comments");
    if (isdigit((unsigned char)*words->rest.text) ? read_bal(reader) : lm_read_g2o(reader))
        return gb_failure();
    return trim_and_check(reader);
}

gb_status lm_read(gb_case *problem, const char *path, char note[GB_NOTE_SIZE]) {
    gb_stream stream;
    lm_reader reader = {.problem = problem,
                        .words = {.lines = {.stream = &stream}},
                        .has_f32_states = lm_shape_of(&problem->params).state_bits == 32,
                        .note = note};
    *note = '\0';
    gb_status status = gb_stream_open(path, &stream);
    if (!status && read_graph(&reader)) {
        gb_stream_blame_damage(&stream);
        status = gb_failure();
    }
    if (!status && stream.compression)
        GB_NOTE(note, ", %s", stream.compression);
    if (!status)
        gb_lines_describe(&reader.words.lines, reader.words.comments, note);
    gb_input_free(&reader.factor_lines);
    gb_lines_free(&reader.words.lines);
    gb_stream_close(&stream);
    return status;
}
