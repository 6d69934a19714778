/* Both variants against the reference. The argument names an instruction set, a shape on PoCL or
 * a GPU's API. Where each width of code and size of table costs a compilation, fewer are tried. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cases.h"

static const char *const methods[] = {"uniform", "log", "lloyd"};
static gb_device_info info;
static gb_device *device;
static const char *shape = "auto";

static void check_and_free(solved_case *solved, const char *settings) {
    settings = text_of("shape=%s %s", shape, settings);
    check_variant(solved, device, "table", settings);
    if (info.runs_c || solved->answer.arrays[QUANTIZE_CODES].type == GB_U8)
        check_variant(solved, device, "direct", settings);
    free_case(solved);
}

static void check_methods(const char *params, const float *values, size_t count) {
    for (size_t m = 0; m < LENGTH(methods); m++)
        check_and_free(
            solve_case(text_of("method=%s iterations=3 %s", methods[m], params), values, count),
            "");
}

enum { WINDOW = 5 };

/* Adds the floats around a magnitude, as far as they stay within the peak. */
static size_t add_window(float *x, size_t count, long double edge, float sign, float peak) {
    float magnitude = nextafterf(nextafterf((float)edge, 0), 0);
    for (int i = 0; i < WINDOW; i++) {
        x[count++] = sign * fminf(magnitude, peak);
        magnitude = nextafterf(magnitude, INFINITY);
    }
    return count;
}

static void check_every_edge(bool is_log, int bins, float t, float peak) {
    float *x = gb_new((size_t)WINDOW * bins, sizeof *x);
    size_t count = 0;
    for (int side = 0; side < 2; side++) {
        int steps = (bins - 1 + side) / 2 - 1;
        for (int j = 0; j <= steps; j++) {
            long double edge = !is_log ? t + ((long double)peak - t) * j / steps
                               : j     ? t * powl((long double)peak / t, (j - 0.5L) / steps)
                                       : t;
            count = add_window(x, count, edge, side ? 1 : -1, peak);
        }
    }
    x[count] = peak;
    solved_case *solved = solve_case(
        text_of("method=%s bins=%d threshold=%.9g", methods[is_log], bins, t), x, count + 1);
    /* The edges are where they should be. Rounding decides on which side M itself falls. */
    for (int64_t i = 0; i < (int64_t)count; i += WINDOW)
        if (fabsf(x[i + WINDOW - 1]) < peak)
            assert_true(answer_at(solved, QUANTIZE_CODES, i + WINDOW - 1) ==
                        answer_at(solved, QUANTIZE_CODES, i) + copysign(1, x[i]));
    check_and_free(solved, "");
    free(x);
}

static void values_on_and_beside_every_edge_get_the_same_codes(void **state) {
    (void)state;
    static const int bins[] = {5, 8, 255, 256, 65536};
    for (size_t i = 0; i < LENGTH(bins); i++) {
        for (int is_log = 0; is_log < 2; is_log++) {
            check_every_edge(is_log, bins[i], 1, 10);
            check_every_edge(is_log, bins[i], 3e-30F, 7e25F);
        }
    }
}

/* Lloyd's boundaries move with the data, so here every float in a range occurs with both signs. */
static void a_run_of_neighbouring_floats_meets_every_boundary(void **state) {
    (void)state;
    static const float starts[] = {0, 0x1.ffp-127F, 0x1.ffp0F, 0x1.fep127F};
    static float x[66000];
    for (size_t s = 0; s < LENGTH(starts); s++) {
        float magnitude = starts[s];
        for (size_t i = 0; i < LENGTH(x); i += 2) {
            x[i] = magnitude;
            x[i + 1] = -magnitude;
            magnitude = nextafterf(magnitude, FLT_MAX);
        }
        check_methods("bins=256", x, LENGTH(x));
        check_methods("bins=201 threshold_fraction=0.1", x, 150);
    }
}

static void degenerate_data_is_handled(void **state) {
    (void)state;
    static const float inputs[][3] = {
        {0, -0.0F, 0}, {-3, -3, -3}, {2, -2, 2}, {0, 0, -5}, {FLT_MAX, FLT_TRUE_MIN, -FLT_MAX}};
    for (size_t i = 0; i < LENGTH(inputs); i++) {
        float x[300];
        for (size_t j = 0; j < LENGTH(x); j++)
            x[j] = inputs[i][j % 3];
        check_methods("bins=6", x, 1);
        check_methods("bins=6", x, 3);
        check_methods("bins=5 threshold=1e-45", x, LENGTH(x));
    }
}

static void any_threshold_works_on_any_scale(void **state) {
    (void)state;
    static const char *const choices[] = {"threshold_fraction=0", "threshold_fraction=0.93",
                                          "threshold_fraction=1", "threshold=0", "threshold=40"};
    for (size_t i = 0; i < LENGTH(choices); i++)
        check_methods(text_of("n=5003 data=%s %s", i % 2 ? "wavelet" : "wide", choices[i]), NULL,
                      0);
}

static void no_value_is_lost_at_the_end_of_a_tile_block_or_span(void **state) {
    (void)state;
    static const int counts[] = {16, 34, 64, 4096, 16384, 32770};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        for (int n = counts[i] - 1; n <= counts[i] + 1; n++) {
            const char *params = text_of("method=lloyd n=%d iterations=2 threshold_fraction=0", n);
            check_and_free(solve_case(params, NULL, 0), n % 2 ? "group_values=8192" : "");
        }
    }
}

static void training_runs_until_it_settles(void **state) {
    (void)state;
    solved_case *solved = solve_case("method=lloyd n=100003 bins=16 data=uniform", NULL, 0);
    assert_in_range(solved->iterations, 10, 999);
    check_and_free(solved, "");
}

static void every_size_of_table_and_width_of_code_works(void **state) {
    (void)state;
    check_methods("n=9001 bins=4096 code_bits=32", NULL, 0);
    check_methods("n=9001 bins=65536 data=wide", NULL, 0);
    static const int bins[] = {5, 6, 7, 31, 32, 33, 129, 256, 257, 1024, 1025, 4097, 65535};
    for (size_t i = 0; info.runs_c && i < LENGTH(bins); i++)
        for (int bits = bins[i] > 256 ? 16 : 8; bits <= 32; bits *= 2)
            check_methods(text_of("n=3001 bins=%d code_bits=%d", bins[i], bits), NULL, 0);
}

static bool find_device(const char *name) {
    shape = strstr(name, "gpu") ? "gpu" : "auto";
    if (strncmp(name, "nvidia_", 7) == 0)
        return find_nvidia(name + 7, &info);
    if (strstr(name, "pocl"))
        return find_pocl(&info);
    return find_cpu(strstr(name, "avx") ? strstr(name, "512") ? GB_ISA_AVX512 : GB_ISA_AVX2
                                        : GB_ISA_PLAIN,
                    &info);
}

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "plain";
    if (!find_device(name))
        return skip_all(text_of("this machine has no %s", name));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_on_and_beside_every_edge_get_the_same_codes),
        cmocka_unit_test(a_run_of_neighbouring_floats_meets_every_boundary),
        cmocka_unit_test(degenerate_data_is_handled),
        cmocka_unit_test(any_threshold_works_on_any_scale),
        cmocka_unit_test(no_value_is_lost_at_the_end_of_a_tile_block_or_span),
        cmocka_unit_test(training_runs_until_it_settles),
        cmocka_unit_test(every_size_of_table_and_width_of_code_works),
    };
    device = open_remembering_device(&info);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gb_device_close(device);
    return failures;
}
