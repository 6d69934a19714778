#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reference/lm.h"

static lm_layout kind_of(const gb_values *params) {
    int64_t points = gb_int(params, "points"), poses = gb_int(params, "poses");
    if (gb_is(params, "problem", "bal"))
        return (lm_layout){.problem = LM_BAL,
                           .sets = 2,
                           .ends = 2,
                           .residuals = 2,
                           .measured = 2,
                           .measurement_size = 2,
                           .size = {9, 3},
                           .dimension = {9, 3},
                           .count = {gb_int(params, "cameras"), points},
                           .factors = points * (gb_int(params, "cameras") < 4 ? 2 : 4)};
    if (gb_is(params, "problem", "circle"))
        return (lm_layout){.problem = LM_CIRCLE,
                           .sets = 1,
                           .ends = 1,
                           .residuals = 1,
                           .measured = 1,
                           .measurement_size = 1,
                           .size = {2, 2},
                           .dimension = {2, 2},
                           .count = {points},
                           .factors = points};
    bool is_plane = gb_is(params, "problem", "se2");
    int size = is_plane ? 3 : 7, dimension = is_plane ? 3 : 6;
    return (lm_layout){.problem = is_plane ? LM_SE2 : LM_SE3,
                       .sets = 1,
                       .ends = 2,
                       .residuals = dimension,
                       .measured = size,
                       .measurement_size = size + dimension * (dimension + 1) / 2,
                       .size = {size, size},
                       .dimension = {dimension, dimension},
                       .count = {poses + gb_int(params, "landmarks")},
                       .landmarks = gb_int(params, "landmarks"),
                       .factors = 2 * poses,
                       .is_pose_graph = true};
}

lm_layout lm_shape_of(const gb_values *params) {
    lm_layout layout = kind_of(params);
    if (gb_int(params, "factors"))
        layout.factors = gb_int(params, "factors");
    layout.vertices = layout.count[0] + layout.count[1];
    layout.states = lm_offset(&layout, layout.size, layout.vertices);
    layout.columns = lm_offset(&layout, layout.dimension, layout.vertices);

    const char *precision = gb_text(params, "precision");
    layout.state_bits = strncmp(precision, "f64", 3) == 0 ? 64 : 32;
    layout.jacobian_bits = (int)strtol(precision + strlen(precision) - 2, NULL, 10);
    return layout;
}

lm_layout lm_layout_of(const gb_values *params) {
    lm_layout layout = lm_shape_of(params);
    layout.eliminates = layout.sets == 2 && !gb_is(params, "solver", "pcg");
    layout.is_direct = layout.is_pose_graph && !gb_is(params, "solver", "pcg");
    layout.iterations = (int)gb_int(params, "iterations");
    layout.pcg_iterations = (int)gb_int(params, "pcg_iterations");
    layout.is_small_schur =
        layout.eliminates && layout.count[0] <= 128 && !gb_is(params, "solver", "implicit_schur");
    layout.pcg_tolerance = layout.is_small_schur ? 0.001 : layout.eliminates ? 0.1 : 0.01;
    if (!gb_is(params, "pcg_tolerance", "auto"))
        layout.pcg_tolerance = gb_real(params, "pcg_tolerance");
    /* A factorisation needs more than its own rounding, or a floating graph has no pivots. */
    layout.least_damping = layout.is_direct ? 0x1p-49 : 1e-16;
    layout.damping = fmax(gb_real(params, "damping"), layout.least_damping);
    layout.huber_delta = gb_is(params, "loss", "huber") ? gb_real(params, "huber_delta") : 0;

    /* The window moves on by half of its length. */
    int64_t window = gb_int(params, "window"), stride = (window + 1) / 2;
    bool slides = window > 0 && window < layout.vertices;
    layout.window = slides ? window : layout.vertices;
    layout.solves = slides ? 1 + (layout.vertices - window + stride - 1) / stride : 1;

    /* A window's new poses stand on solved ones, and need no initialisation. */
    layout.first_phase = !layout.is_direct ? LM_DAMPED : slides ? LM_UNDAMPED : LM_ROTATIONS;
    if (!gb_is(params, "start", "auto"))
        layout.first_phase = gb_is(params, "start", "rotations")  ? LM_ROTATIONS
                             : gb_is(params, "start", "undamped") ? LM_UNDAMPED
                                                                  : LM_DAMPED;
    return layout;
}

void lm_write_ids(const gb_case *problem, gb_array *outputs) {
    const lm_vertex_row *vertices = problem->inputs[LM_VERTICES].array.data;
    lm_layout layout = lm_layout_of(&problem->params);
    for (int64_t row = 0; layout.is_pose_graph && outputs[LM_IDS].data && row < layout.vertices;
         row++)
        ((int64_t *)outputs[LM_IDS].data)[row] = vertices[row].id;
}
