/* The formats that docs/lm.md describes, with enough digits to read back the same bits. */
#include "algorithms/lm/lm.h"

#include <inttypes.h>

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

static void print_g2o(FILE *file, const graph *self) {
    const lm_layout *layout = &self->layout;
    const char *tag = layout->problem == LM_SE2 ? "SE2" : "SE3:QUAT";
    for (int64_t i = 0; i < layout->vertices; i++) {
        fprintf(file, "VERTEX_%s %" PRId64, tag, self->vertices[i].id);
        end_line_with(file, self->states + i * layout->size[0], layout->size[0]);
        if (self->vertices[i].is_fixed)
            fprintf(file, "FIX %" PRId64 "\n", self->vertices[i].id);
    }
    for (int64_t i = 0; i < layout->factors; i++) {
        const int32_t *ends = self->factors[i].ends;
        fprintf(file, "EDGE_%s %" PRId64 " %" PRId64, tag, self->vertices[ends[0]].id,
                self->vertices[ends[1]].id);
        end_line_with(file, self->measurements + i * layout->measurement_size,
                      layout->measurement_size);
    }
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
