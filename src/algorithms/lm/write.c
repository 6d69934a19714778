/* BAL's and g2o's formats, with enough digits to read back the same bits. */
#include "algorithms/lm/lm.h"

#include <inttypes.h>

#include "algorithms/lm/tags.h"
#include "lm/information.h"

typedef struct {
    lm_layout layout;
    const double *states, *measurements;
    const lm_vertex_row *vertices;
    const lm_factor_row *factors;
} graph;

static void end_line_with(FILE *file, const double *values, int count) {
    for (int i = 0; i < count; i++)
        fprintf(file, " %.17g", values[i]);
    fputc('\n', file);
}

static void print_bal(FILE *file, const graph *self) {
    const lm_layout *layout = &self->layout;
    fprintf(file, "%" PRId64 " %" PRId64 " %" PRId64 "\n", layout->count[0], layout->count[1],
            layout->factors);
    for (int64_t i = 0; i < layout->factors; i++) {
        const int32_t *ends = self->factors[i].ends;
        fprintf(file, "%d %" PRId64, ends[0], ends[1] - layout->count[0]);
        end_line_with(file, self->measurements + i * layout->measurement_size, layout->measured);
    }
    for (int64_t i = 0; i < layout->states; i++)
        fprintf(file, "%.17g\n", self->states[i]);
}

static const lm_tag *tag_for(const lm_layout *layout, lm_line_role role, int64_t row) {
    const lm_tag *tag = lm_tags;
    while (tag->problem != layout->problem || tag->role != role ||
           tag->is_of_landmark != (row >= layout->vertices - layout->landmarks))
        tag++;
    return tag;
}

static void print_factor(FILE *file, const graph *self, int64_t factor) {
    const lm_layout *layout = &self->layout;
    const int32_t *ends = self->factors[factor].ends;
    const lm_tag *tag =
        tag_for(layout, lm_is_prior(layout, &self->factors[factor]) ? LM_PRIOR_LINE : LM_EDGE_LINE,
                ends[1]);
    const double *measurement = self->measurements + factor * layout->measurement_size;
    fprintf(file, "%s %" PRId64, tag->name, self->vertices[ends[0]].id);
    if (tag->role == LM_EDGE_LINE || tag->has_offset)
        fprintf(file, " %" PRId64, tag->has_offset ? 0 : self->vertices[ends[1]].id);
    double values[LM_LONGEST_MEASUREMENT];
    int count = tag->values;
    memcpy(values, measurement, count * sizeof *values);
    for (int i = 0; i < tag->weighed; i++)
        for (int j = i; j < tag->weighed; j++)
            values[count++] = measurement[layout->measured + lm_upper_at(layout->residuals, i, j)];
    end_line_with(file, values, count);
}

static void print_g2o(FILE *file, const graph *self) {
    const lm_layout *layout = &self->layout;
    bool has_prior = false;
    for (int64_t i = 0; i < layout->factors; i++)
        has_prior |= lm_is_prior(layout, &self->factors[i]);
    if (has_prior && layout->problem == LM_SE3)
        fputs("PARAMS_SE3OFFSET 0 0 0 0 0 0 0 1\n", file);
    for (int64_t i = 0; i < layout->vertices; i++) {
        const lm_tag *tag = tag_for(layout, LM_VERTEX_LINE, i);
        fprintf(file, "%s %" PRId64, tag->name, self->vertices[i].id);
        end_line_with(file, self->states + i * layout->size[0], tag->values);
        if (self->vertices[i].is_fixed)
            fprintf(file, "FIX %" PRId64 "\n", self->vertices[i].id);
    }
    for (int64_t i = 0; i < layout->factors; i++)
        print_factor(file, self, i);
}

static void print_graph(const gb_case *problem, FILE *file) {
    const gb_input *inputs = problem->inputs;
    graph self = {lm_layout_of(&problem->params), inputs[LM_STATES].array.data,
                  inputs[LM_MEASUREMENTS].array.data, inputs[LM_VERTICES].array.data,
                  inputs[LM_FACTORS].array.data};
    (self.layout.problem == LM_BAL ? print_bal : print_g2o)(file, &self);
}

gb_status lm_list_files(const gb_case *problem, gb_case_file files[GB_MAX_FILES]) {
    lm_problem kind = lm_layout_of(&problem->params).problem;
    if (kind == LM_CIRCLE)
        return gb_fail(GB_UNSUPPORTED, "no file format holds the problem circle");
    files[0] = (gb_case_file){
        .role = "input", .extension = kind == LM_BAL ? "bal" : "g2o", .print = print_graph};
    return GB_OK;
}
