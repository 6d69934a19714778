/* Seeded problems. Measurements are the truth's plus noise, so the best cost is known roughly:
 * half of the residuals' count less the columns'. */
#include "algorithms/lm/lm.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <gpubench/elementary.h>
#include <gpubench/random.h>

#include "algorithms/lm/poses.h"

enum { VERSION = 1, NEIGHBOURS = 32 /* the cameras that may see a point */ };
enum { TRUTH, START, NOISE, OUTLIER, LINK }; /* streams */

typedef struct {
    lm_layout layout;
    uint64_t seed;
    double outliers;
    double *states, *measurements;
    lm_vertex_row *vertices;
    lm_factor_row *factors;
} scene;

static gb_draw draw(const scene *self, int stream, int64_t index, int part) {
    return (gb_draw){self->seed, (uint64_t)index, (uint32_t)part, (uint32_t)stream};
}

static double normal(const scene *self, int stream, int64_t index, int part) {
    double pair[2];
    gb_normal_pair(draw(self, stream, index, part), pair);
    return pair[0];
}

static double noise_scale(const scene *self, int64_t factor) {
    return gb_uniform(draw(self, OUTLIER, factor, 0)) < self->outliers ? 50 : 1;
}

static double *state_of(const scene *self, int64_t row) {
    return self->states + lm_offset(&self->layout, self->layout.size, row);
}

static gb_status check_factors(const scene *self, int64_t least, int64_t most) {
    if (self->layout.factors >= least && self->layout.factors <= most)
        return GB_OK;
    return gb_fail(GB_BAD_INPUT,
                   "a generated graph of this size has from %" PRId64 " to %" PRId64
                   " factors, not %" PRId64,
                   least, most, self->layout.factors);
}

/* Most points are seen twice and a few often, as in real scenes. */
static void link_views(const scene *self, int64_t most_views) {
    int64_t cameras = self->layout.count[0], points = self->layout.count[1], factor = 0;
    for (int64_t point = 0; point < points; point++) {
        int64_t left = points - point, spare = self->layout.factors - factor - 2 * left;
        double luck = gb_uniform(draw(self, LINK, point, 0));
        int64_t views = 2 + (int64_t)(4 * luck * luck * luck * (double)spare / (double)left + 0.5);
        int64_t least = 2 + spare - (left - 1) * (most_views - 2);
        int64_t most = 2 + spare < most_views ? 2 + spare : most_views;
        views = views < least ? least : views > most ? most : views;
        gb_random_words words = gb_random(draw(self, LINK, point, 1));
        int64_t first = point * cameras / points + (int64_t)(words.first % NEIGHBOURS);
        int64_t stride = cameras < NEIGHBOURS ? 1 : (int64_t)(words.second % NEIGHBOURS) | 1;
        for (int64_t view = 0; view < views; view++)
            self->factors[factor++] =
                (lm_factor_row){{(int32_t)((first + view * stride % NEIGHBOURS) % cameras),
                                 (int32_t)(cameras + point)},
                                true};
    }
}

/* Cameras circle a cloud of points at a distance of 10, and see it with a pixel of noise. */
static gb_status make_bal(const scene *self) {
    static const double spreads[] = {0.15, 0.05, 0.15, 0.5, 0.5, 1, 30, 0.02, 0.002};
    static const double errors[] = {0.01, 0.01, 0.01, 0.1, 0.1, 0.1, 10, 0.01, 0.001};
    const lm_layout *layout = &self->layout;
    int64_t cameras = layout->count[0], most_views = cameras < NEIGHBOURS ? cameras : NEIGHBOURS;
    if (cameras < 2)
        return gb_fail(GB_BAD_INPUT, "a generated scene needs at least 2 cameras");
    if (check_factors(self, 2 * layout->count[1], most_views * layout->count[1]))
        return gb_failure();
    link_views(self, most_views);
#pragma omp parallel for
    for (int64_t row = 0; row < layout->vertices; row++) {
        double centre[] = {0, 0.35 * (double)(row % 18 - 9), 0, 0, 0, -10, 500, 0, 0};
        for (int i = 0; i < layout->size[row >= cameras]; i++)
            state_of(self, row)[i] = row < cameras
                                         ? centre[i] + spreads[i] * normal(self, TRUTH, row, i)
                                         : 6 * gb_uniform(draw(self, TRUTH, row, i)) - 3;
    }
#pragma omp parallel for
    for (int64_t factor = 0; factor < layout->factors; factor++) {
        const int32_t *ends = self->factors[factor].ends;
        double noise[2], scale = noise_scale(self, factor);
        gb_normal_pair(draw(self, NOISE, factor, 0), noise);
        lm_residual(layout, state_of(self, ends[0]), state_of(self, ends[1]),
                    (double[]){scale * noise[0], scale * noise[1]},
                    self->measurements + 2 * factor);
    }
#pragma omp parallel for
    for (int64_t row = 0; row < layout->vertices; row++)
        for (int i = 0; i < layout->size[row >= cameras]; i++)
            state_of(self, row)[i] +=
                (row < cameras ? errors[i] : 0.1) * normal(self, START, row, i);
    return GB_OK;
}

/* A metre a step around a track that widens with each lap, or in space rises. */
static void true_pose(const scene *self, int64_t lap_length, int64_t index, double *pose) {
    double laps = (double)index / (double)lap_length, angle = 2 * GB_PI * (laps - floor(laps));
    bool is_plane = self->layout.problem == LM_SE2;
    double radius = (double)lap_length / (2 * GB_PI) + (is_plane ? laps / 2 : 0);
    pose[0] = radius * gb_sin(angle);
    pose[1] = -radius * gb_cos(angle);
    pose[2] = is_plane ? angle + 0.1 * normal(self, TRUTH, index, 0) : laps;
    if (is_plane)
        return;
    pose[3] = 0.1 * normal(self, TRUTH, index, 0);
    pose[4] = 0.1 * normal(self, TRUTH, index, 1);
    pose[5] = gb_sin(angle / 2);
    pose[6] = gb_cos(angle / 2);
    lm_normalize_pose(pose);
}

static void measure_motion(const scene *self, int64_t lap_length, int64_t factor, double scale) {
    const lm_layout *layout = &self->layout;
    double a[7], b[7], noise[7] = {[6] = 1};
    double *measurement = self->measurements + factor * layout->measurement_size;
    double *information = measurement + layout->measured;
    for (int i = 0; i < layout->residuals; i++) {
        double precision = i < (layout->problem == LM_SE2 ? 2 : 3) ? 20 : 100;
        noise[i] = scale * normal(self, NOISE, factor, i) / precision;
        *information = precision * precision;
        information += layout->residuals - i;
    }
    true_pose(self, lap_length, self->factors[factor].ends[0], a);
    true_pose(self, lap_length, self->factors[factor].ends[1], b);
    lm_motion_between(layout->problem, a, b, measurement);
    lm_compose(layout->problem, measurement, noise, measurement);
}

/* Odometry, which also gives the start, and then closures to the lap before. */
static gb_status make_poses(const scene *self) {
    const lm_layout *layout = &self->layout;
    int64_t poses = layout->vertices, lap_length = (int64_t)sqrt((double)poses);
    if (poses < 4)
        return gb_fail(GB_BAD_INPUT, "a generated pose graph needs at least 4 poses");
    if (check_factors(self, poses - 1, LM_MOST_FACTORS))
        return gb_failure();
#pragma omp parallel for
    for (int64_t factor = 0; factor < layout->factors; factor++) {
        bool closes = factor >= poses - 1;
        gb_random_words words = gb_random(draw(self, LINK, factor, 0));
        int64_t older = closes ? (int64_t)(words.first % (poses - lap_length - 1)) : factor;
        int64_t newer = older + (closes ? lap_length - 1 + (int64_t)(words.second % 3) : 1);
        self->factors[factor] = (lm_factor_row){{(int32_t)older, (int32_t)newer}, true};
        measure_motion(self, lap_length, factor, closes ? noise_scale(self, factor) : 1);
    }
    true_pose(self, lap_length, 0, self->states);
    for (int64_t row = 1; row < poses; row++)
        lm_compose(layout->problem, state_of(self, row - 1),
                   self->measurements + (row - 1) * layout->measurement_size, state_of(self, row));
    return GB_OK;
}

/* The last point is fixed, and the second has its factor switched off. Points keep away from the
 * axes, where one column of the Jacobian vanishes, and with it that column's damping. */
static gb_status make_circle(const scene *self) {
    int64_t points = self->layout.vertices;
    if (check_factors(self, points, points))
        return gb_failure();
    for (int32_t row = 0; row < points; row++) {
        double degrees = 90 * (row % 4) + 20 + 50 * gb_uniform(draw(self, TRUTH, row, 0));
        double on_circle[2] = {4 * gb_cos(degrees * GB_PI / 180),
                               4 * gb_sin(degrees * GB_PI / 180)};
        for (int i = 0; i < 2; i++)
            state_of(self, row)[i] =
                on_circle[i] + 0.3 * (gb_uniform(draw(self, START, row, i)) - 0.5);
        self->factors[row] = (lm_factor_row){{row, row}, row != 1};
        self->measurements[row] = 16;
    }
    self->vertices[points - 1].is_fixed = true;
    return GB_OK;
}

gb_status lm_generate(gb_case *problem, char note[GB_NOTE_SIZE]) {
    lm_layout layout = lm_layout_of(&problem->params);
    gb_input *inputs = problem->inputs;
    if (gb_input_new(gb_vector(GB_F64, layout.states), &inputs[LM_STATES]) ||
        gb_input_new(gb_matrix(GB_I64, layout.vertices, 2), &inputs[LM_VERTICES]) ||
        gb_input_new(gb_matrix(GB_I32, layout.factors, 3), &inputs[LM_FACTORS]) ||
        gb_input_new(gb_matrix(GB_F64, layout.factors, layout.measurement_size),
                     &inputs[LM_MEASUREMENTS]))
        return gb_failure();
    scene self = {.layout = layout,
                  .seed = (uint64_t)gb_int(&problem->params, "seed"),
                  .outliers = gb_real(&problem->params, "outliers"),
                  .states = inputs[LM_STATES].array.data,
                  .measurements = inputs[LM_MEASUREMENTS].array.data,
                  .vertices = inputs[LM_VERTICES].array.data,
                  .factors = inputs[LM_FACTORS].array.data};
    for (int64_t row = 0; row < layout.vertices; row++)
        self.vertices[row].id = row;
    snprintf(note, GB_NOTE_SIZE,
             "%" PRId64 " vertices, %" PRId64 " factors; generated by %s, version %d",
             layout.vertices, layout.factors, gb_text(&problem->params, "problem"), VERSION);
    return layout.problem == LM_BAL      ? make_bal(&self)
           : layout.problem == LM_CIRCLE ? make_circle(&self)
                                         : make_poses(&self);
}
