#include "points.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <gpubench/random.h>

#include "base/alloc.h"
#include "support/test.h"

enum { SIZE, SIGN, EXPONENT, CHOICE, SECOND_CHOICE };

static gb_draw draw_for(int64_t row, int64_t col, uint32_t purpose) {
    return (gb_draw){.seed = 2024, .index = row, .part = (uint32_t)col, .stream = purpose};
}

static int below(int64_t bound, int64_t row, int64_t col, uint32_t purpose) {
    return (int)gb_uniform_below(draw_for(row, col, purpose), bound);
}

static cell in_row(cell at, int64_t row) {
    at.row = row;
    return at;
}

double one_binade(cell at) {
    double size = 1 + 0.999 * gb_uniform(draw_for(at.row, at.col, SIZE));
    return below(2, at.row, at.col, SIGN) ? size : -size;
}

double fullest_digits(cell at) {
    return (at.col % 2 ? -1 : 1) * (2.0 - FLT_EPSILON);
}

double duplicates(cell at) {
    return one_binade(in_row(at, below(3, at.row, 0, CHOICE)));
}

double lattice(cell at) {
    return at.row < at.k ? 2 * below(2, at.row, at.col, CHOICE) : below(3, at.row, at.col, CHOICE);
}

static double between_starts(point_rule *start, cell at, double share) {
    double first = start(in_row(at, below(at.k, at.row, 0, CHOICE)));
    double second = start(in_row(at, below(at.k, at.row, 0, SECOND_CHOICE)));
    return first * share + second * (1 - share);
}

double near_ties(cell at) {
    if (at.row < at.k)
        return one_binade(at);
    int ulps = below(5, at.row, at.col, EXPONENT) - 2;
    return between_starts(one_binade, at, 0.5) + ulps * (at.is_f32 ? FLT_EPSILON : DBL_EPSILON);
}

static double graded_between(point_rule *start, cell at) {
    if (at.row < at.k)
        return start(at);
    return between_starts(start, at, 0.5 + ldexp(1, -2 - below(20, at.row, 0, EXPONENT)));
}

double graded_ties(cell at) {
    return graded_between(one_binade, at);
}

static double of_any_length(cell at) {
    return ldexp(one_binade(at) - 1.5, (int)(at.row % 8));
}

double unequal_ties(cell at) {
    return graded_between(of_any_length, at);
}

double uneven_ties(cell at) {
    return graded_ties(at) + (at.row == 0 ? 32 : 0);
}

double far_near_ties(cell at) {
    return near_ties(at) + (at.is_f32 ? 1e4 : 1e12);
}

double tiny_near_ties(cell at) {
    return ldexp(near_ties(at), at.is_f32 ? -72 : -534);
}

double huge_near_ties(cell at) {
    return ldexp(near_ties(at), at.is_f32 ? 64 : 512) / sqrt((double)at.d);
}

/* The long first feature swamps the others, so the defined distances tie where true ones do not. */
double distant_near_ties(cell at) {
    if (at.col > 0)
        return near_ties(at);
    return at.row < at.k ? 0 : ldexp(one_binade(at), below(at.is_f32 ? 16 : 32, at.row, 0, CHOICE));
}

double whole_range(cell at) {
    int least = at.is_f32 ? -149 : -1074, most = at.is_f32 ? 127 : 1023;
    if (at.row % 16 == 15)
        return copysign(0, one_binade(at));
    int exponent = at.row % 16 == 14   ? most
                   : at.row % 16 == 13 ? least
                                       : least + below(most - least + 1, at.row, at.col, EXPONENT);
    return ldexp(one_binade(at), exponent);
}

double subnormals(cell at) {
    return ldexp(one_binade(at), (at.is_f32 ? -151 : -1076) + below(26, at.row, at.col, EXPONENT));
}

double cancelling(cell at) {
    int64_t triple = at.row / 3;
    if (at.row % 3 == 2)
        return ldexp(one_binade(at), -40);
    double large = ldexp(one_binade(in_row(at, triple)), below(60, triple, at.col, EXPONENT));
    return at.row % 3 ? -large : large;
}

double halfway_sums(cell at) {
    double sign = at.col % 2 ? -1 : 1;
    const double terms[] = {1, below(2, 0, at.col, CHOICE) * 0x1p-52, 0x1p-53,
                            ldexp(below(3, 1, at.col, CHOICE) - 1, -54 - (int)at.col)};
    return at.row < 4 ? sign * terms[at.row] : 0;
}

double mixed_scales(cell at) {
    double x = one_binade(at);
    const double kinds[] = {1e6 + x,        1e-20 * x, at.row == at.n / 2 ? 1e9 : x,
                            subnormals(at), -0.0,      x};
    return kinds[at.col % LENGTH(kinds)];
}

static void fill_points(gb_case *problem, point_rule *rule, layout order) {
    const gb_values *params = &problem->params;
    cell at = {.n = gb_int(params, "n"),
               .d = gb_int(params, "d"),
               .k = gb_int(params, "k"),
               .is_f32 = kmeans_type(params) == GB_F32};
    gb_input *input = &problem->inputs[0];
    int64_t padding = order == PADDED_ROWS;
    assert_ok(gb_input_new(gb_matrix(kmeans_type(params), at.n, at.d + padding), input));
    gb_array *points = &input->array;
    /* The padding is NaN, so that reading it cannot go unnoticed. */
    memset(input->mapping, 0xff, input->mapped_bytes);
    points->cols = at.d;
    points->data = (char *)points->data + padding * gb_type_size(points->type);
    if (order == FEATURE_MAJOR) {
        points->row_stride = 1;
        points->col_stride = at.n;
    }
    for (at.row = 0; at.row < at.n; at.row++) {
        for (at.col = 0; at.col < at.d; at.col++) {
            int64_t index = at.row * points->row_stride + at.col * points->col_stride;
            if (at.is_f32)
                ((float *)points->data)[index] = (float)rule(at);
            else
                ((double *)points->data)[index] = rule(at);
        }
    }
}

test_case *open_case(const char *params, point_rule *rule, layout order) {
    test_case *self = gb_new(1, sizeof *self);
    self->name = params;
    self->problem.params = values_from(kmeans_algorithm.params, text_of("iterations=2 %s", params));
    assert_ok(kmeans_algorithm.outline(&self->problem.params, &self->outline));
    char note[GB_NOTE_SIZE];
    if (rule)
        fill_points(&self->problem, rule, order);
    else
        assert_ok(kmeans_algorithm.generate(&self->problem, note));
    assert_ok(kmeans_algorithm.derive(&self->problem));
    return self;
}

void close_case(test_case *self) {
    for (int i = 0; i < GB_MAX_INPUTS; i++) {
        gb_input_free(&self->problem.inputs[i]);
        gb_input_free(&self->problem.derived[i]);
    }
    free(self);
}
