/* Telling BAL from g2o, and the checks that both need. */
#include "algorithms/lm/read.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "io/input.h"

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
    if (isdigit((unsigned char)*words->rest.text) ? lm_read_bal(reader) : lm_read_g2o(reader))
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
        gb_append_text(note, GB_NOTE_SIZE, ", %s", stream.compression);
    if (!status)
        gb_lines_describe(&reader.words.lines, reader.words.comments, note);
    gb_input_free(&reader.factor_lines);
    gb_lines_free(&reader.words.lines);
    gb_stream_close(&stream);
    return status;
}
