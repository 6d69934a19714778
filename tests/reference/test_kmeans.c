/* The reference against cases worked out on paper. */
#include "reference/kmeans.h"
#include "support/test.h"

enum { MOST = 8 };

typedef struct {
    gb_case problem;
    gb_array outputs[3];
    double centroids[MOST];
    int32_t labels[MOST];
    int64_t masses[MOST];
} example;

static gb_array holding(gb_array shape, const void *data) {
    shape.data = (void *)data;
    return shape;
}

static void start(example *self, gb_array points, int64_t k, const void *centroids) {
    gb_array shape = gb_matrix(points.type, k, points.cols);
    self->problem = (gb_case){.inputs[0].array = points};
    self->problem.derived[0].array = holding(shape, centroids);
    self->outputs[KMEANS_CENTROIDS] = holding(shape, self->centroids);
    self->outputs[KMEANS_LABELS] = holding(gb_vector(GB_I32, points.rows), self->labels);
    self->outputs[KMEANS_MASSES] = holding(gb_vector(GB_I64, k), self->masses);
    kmeans_reference.start(&self->problem, self->outputs);
}

static const char *values_of(const gb_array *array) {
    const char *text = "";
    for (int64_t i = 0; i < array->rows * array->cols; i++)
        text = text_of("%s%s%.9g", text, i ? " " : "",
                       gb_array_at(array, i / array->cols, i % array->cols));
    return text;
}

static void expect_step(example *self, const char *labels, const char *masses,
                        const char *centroids) {
    assert_ok(kmeans_reference.step(&self->problem, self->outputs));
    assert_string_equal(values_of(&self->outputs[KMEANS_LABELS]), labels);
    assert_string_equal(values_of(&self->outputs[KMEANS_MASSES]), masses);
    assert_string_equal(values_of(&self->outputs[KMEANS_CENTROIDS]), centroids);
}

static double inertia_of(const example *self) {
    gb_metric metrics[GB_MAX_METRICS] = {0};
    assert_ok(kmeans_reference.measure(&self->problem, self->outputs, metrics));
    assert_string_equal(metrics[0].name, "inertia");
    return metrics[0].value;
}

/* (1, 0) ties between the first two centroids, and nothing is near the third. */
static void two_iterations_with_a_tie_and_an_empty_cluster(void **state) {
    (void)state;
    static const double points[] = {0, 0, 2, 0, 1, 0, 10, 3, 12, 3};
    example worked;
    start(&worked, holding(gb_matrix(GB_F64, 5, 2), points), 3, (double[]){0, 0, 2, 0, 50, 50});
    expect_step(&worked, "0 1 0 1 1", "2 3 0", "0.5 0 8 2 50 50");
    /* Labelled again, (2, 0) counts towards the first centroid. */
    assert_true(inertia_of(&worked) == 0.25 + 2.25 + 0.25 + 5 + 17);
    expect_step(&worked, "0 0 0 1 1", "3 2 0", "1 0 11 3 50 50");
    assert_true(inertia_of(&worked) == 4);
}

/* Added in order, even in f64, these would give a mean of 0.25. */
static void a_mean_comes_from_the_exact_sum(void **state) {
    (void)state;
    static const float points[] = {1e30F, 2, -1e30F, 1};
    example worked;
    start(&worked, holding(gb_matrix(GB_F32, 4, 1), points), 1, points);
    expect_step(&worked, "0 0 0 0", "4", "0.75");
}

/* The comments give the origin's distance from the first centroid, in f32. */
static void distances_are_fused_ascending_chains_in_the_point_type(void **state) {
    (void)state;
    static const float origin[4] = {0};
    const gb_array points = holding(gb_matrix(GB_F32, 1, 4), origin);
    const float small = 0x1p-12F;
    example worked;
    /* 1, a tie, since each 2^-24 rounds away. */
    start(&worked, points, 2, (float[]){1, small, small, 0, 1, 0, 0, 0});
    expect_step(&worked, "0", "1 0", "0 0 0 0 1 0 0 0");
    /* 1 + 2^-23, since the small squares come first. */
    start(&worked, points, 2, (float[]){small, small, 1, 0, 1, 0, 0, 0});
    expect_step(&worked, "1", "0 1", "0.000244140625 0.000244140625 1 0 0 0 0 0");
    /* 2^-24 + (1 + 2^-11 + 2^-24), whose second square would by itself round down. */
    start(&worked, points, 1, (float[]){small, 1 + small, 0, 0});
    assert_true(inertia_of(&worked) == 1 + 0x1p-11 + 0x1p-23);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_iterations_with_a_tie_and_an_empty_cluster),
        cmocka_unit_test(a_mean_comes_from_the_exact_sum),
        cmocka_unit_test(distances_are_fused_ascending_chains_in_the_point_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
