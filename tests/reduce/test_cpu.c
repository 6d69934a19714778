/* The kernels for CPUs against exact rational arithmetic. The argument names an instruction set of
 * the cpu device, or pocl; without one, the reference is tested. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "checking.h"

static const gb_device_info *device;

/* A trial on PoCL takes a hundred times as long, so it gets every so-many-th. It compiles
 * each type of each variant for seconds, so its naive is tried in f32 only. */
static int stride = 1;

static const char *const types[] = {"f32", "f64", "i32"};
static const char *const ops[] = {"sum", "sum_symmetric", "colwise", "rowwise"};

static void hard_data_is_rounded_once(void **state) {
    (void)state;
    for (size_t i = 0; i<LENGTH(types) * LENGTH(ops) * 2; i += stride> 1 ? 5 : 1)
        check_hard_data(device,
                        text_of("rows=39 cols=39 type=%s op=%s no_diag=%s", types[i / 8],
                                ops[i % 4], i / 4 % 2 ? "true" : "false"),
                        i % 3 ? "" : "tile=1");
}

static void long_columns_and_short_sums_are_rounded_once(void **state) {
    (void)state;
    for (int i = 0; i < (stride > 1 ? 1 : 2); i++) {
        check_hard_data(device, text_of("type=%s op=colwise rows=1100 cols=3", types[i]), "");
        check_hard_data(device, text_of("type=%s op=rowwise rows=1100 cols=4", types[i]), "");
    }
}

/* These fill whole strips, which are written without totals until one of them rounds. */
static void whole_lines_give_way_to_hard_data(void **state) {
    (void)state;
    check_hard_data(device, "op=colwise rows=16 cols=1100", "");
    check_hard_data(device, "op=colwise rows=24 cols=130 no_diag=true", "");
    check_hard_data(device, "op=rowwise rows=2080 cols=7 no_diag=true", "");
    check_hard_data(device, "op=rowwise rows=64 cols=9 type=f64", "");
    static const int heights[] = {3, 21, 301};
    for (size_t i = 0; i < 2 * LENGTH(heights); i++)
        check_hard_data(device,
                        text_of("op=colwise rows=%d cols=%d type=%s", heights[i / 2],
                                i < 4 ? 128 : 16, types[i % 2]),
                        "");
    check_trial(device, (trial){.params = "op=colwise rows=301 cols=16", .rule = buried_bit});
    check_trial(device, (trial){.params = "op=rowwise rows=3072 cols=64 type=i32"});
    check_trial(device, (trial){.params = "op=rowwise rows=3072 cols=64",
                                .variant = device ? "tree" : NULL});
}

/* Each way of reading columns, with rows and columns that leave a vector partly filled. */
static void columns_of_any_height_are_read_once_and_no_further(void **state) {
    (void)state;
    static const int heights[] = {1, 2, 3, 4, 5, 8, 15, 16, 17, 32, 33, 100, 300, 2047, 4099, 8193};
    static const int widths[] = {64, 128, 277};
    for (size_t i = 0; i < LENGTH(heights) * 3 * 5; i += stride) {
        int height = heights[i / 15], width = height > 300 ? 16 + (int)i % 3 : widths[i % 3];
        size_t kind = i / 3 % 5;
        if (kind < 3 || device)
            check_trial(device, (trial){.params = text_of("op=colwise rows=%d cols=%d type=%s",
                                                          height, width, types[kind % 3]),
                                        .variant = kind < 3 ? NULL : "tree"});
    }
    for (size_t i = 0; i < LENGTH(heights) - 3; i += stride)
        check_trial(device,
                    (trial){.params = text_of("op=colwise rows=303 cols=130 block=%d:2:%d:128",
                                              303 - heights[i], heights[i])});
}

/* Hard data makes the long batches fail, and the last of the 141 columns fill no pass. */
static void long_batches_give_way_to_short_ones(void **state) {
    (void)state;
    for (int i = 0; i < (stride > 1 ? 1 : 3); i++)
        check_hard_data(device,
                        text_of("op=rowwise rows=300 cols=141 block=3:0:290:141 type=%s", types[i]),
                        "");
}

static void streams_a_power_of_two_apart_lose_nothing(void **state) {
    (void)state;
    static const char *const shapes[] = {"op=colwise rows=66000 cols=1", "op=sum rows=256 cols=512",
                                         "op=rowwise rows=1024 cols=70"};
    for (size_t i = 0; i < LENGTH(shapes); i++)
        check_trial(device, (trial){.params = shapes[i], .settings = "tile=2^17"});
}

static void every_variant_takes_awkward_shapes(void **state) {
    (void)state;
    static const char *const shapes[] = {
        "rows=1 cols=1",
        "rows=1 cols=1500",
        "rows=1500 cols=1",
        "rows=3 cols=1111",
        "rows=16 cols=200",
        "rows=256 cols=17",
        "rows=257 cols=17",
        "rows=1025 cols=18",
        "rows=70 cols=60 block=69:59:1:1",
        "rows=70 cols=60 block=5:2:33:58",
        "rows=70 cols=60 block=0:7:70:20",
    };
    static const char *const variants[] = {NULL, "tree", "naive"};
    static const char *const rectangular_ops[] = {"sum", "colwise", "rowwise"};
    int count = 0;
    for (size_t s = 0; s < LENGTH(shapes); s++)
        for (int v = 0; v < (device ? 3 : 1); v++)
            for (int i = 0; i < 6; i++, count++)
                if (stride == 1 || (count % stride == 0 && (v == 0 || (s + i) % 3 == 0)))
                    check_trial(device, (trial){.params = text_of(
                                                    "%s op=%s no_diag=%s type=%s data=normal",
                                                    shapes[s], rectangular_ops[i % 3],
                                                    i / 3 ? "true" : "false", types[(s + i) % 3]),
                                                .variant = variants[v],
                                                .settings = v < 2 && s % 2 ? "tile=300" : ""});
}

static void symmetric_sums_read_only_the_upper_triangle(void **state) {
    (void)state;
    trial wanted = {.params = "op=sum_symmetric rows=150 cols=160 block=7:7:140:140",
                    .rule = bad_lower_triangle,
                    .settings = "tile=100"};
    assert_true(isfinite(check_trial(device, wanted).first_sum));
    wanted.variant = "tree";
    assert_true(isfinite(check_trial(device, wanted).first_sum));
    wanted.variant = "naive";
    wanted.settings = NULL;
    assert_true(isfinite(check_trial(device, wanted).first_sum));
}

static double ones_and_a_late_tiny(place at) {
    return at.row == 2050 && at.col == 2070 ? 0x1p-100 : 1;
}

/* Its longest columns make two batches, of which the tiny value spoils one. */
static void a_triangle_goes_on_where_its_batches_end(void **state) {
    (void)state;
    check_trial(device, (trial){.params = "op=sum_symmetric rows=2100 cols=2100",
                                .rule = ones_and_a_late_tiny});
    check_trial(device, (trial){.params = "op=sum_symmetric rows=600 cols=600",
                                .variant = device ? "tree" : NULL});
    if (stride == 1)
        check_trial(device, (trial){.params = "op=sum_symmetric rows=1040 cols=1040 type=i32"});
}

static void a_bad_diagonal_does_not_spoil_no_diag(void **state) {
    (void)state;
    for (size_t i = 0; i < 2 * LENGTH(ops); i++) {
        trial wanted = {.params = text_of("rows=20 cols=20 no_diag=true op=%s", ops[i / 2]),
                        .rule = bad_diagonal,
                        .variant = i % 2 ? "tree" : "naive"};
        assert_true(isfinite(check_trial(device, wanted).first_sum));
    }
}

static void known_sums_have_known_answers(void **state) {
    (void)state;
    static const struct {
        const char *type, *values;
        double sum;
    } sums[] = {
        {"f32", "1e30 1 -1e30", 1},
        {"f64", "1e30 1 -1e30", 1},
        {"f32", "0x1.fffffep127 0x1.fffffep127 -0x1.fffffep127", FLT_MAX},
        {"f64", "1e308 1e308 1e308 -1e308 -1e308", 1e308},
        {"f32", "0x1.fffffep127 0x1p103 0", INFINITY},
        {"f32", "0x1.fffffep127 0x1p103 -0x1p-149", FLT_MAX},
        {"f64", "-0x1.fffffffffffffp1023 -0x1p970 0", -INFINITY},
        {"f64", "-0x1.fffffffffffffp1023 -0x1p970 0x1p-1074", -DBL_MAX},
        {"f32", "1 0x1p-24 0", 1},
        {"f32", "1 0x1p-24 0x1p-100", 1 + 0x1p-23},
        {"f64", "1 0x1p-53 0x1p-200", 1 + 0x1p-52},
        {"f64", "1 0x1p-52 0x1p-53 -0x1p-200", 1 + 0x1p-52},
        {"f64", "1e308 1e308 -inf", -INFINITY},
        {"i32", "2147483647 2147483647 2147483647", 6442450941},
    };
    for (size_t i = 0; i < LENGTH(sums); i++) {
        trial wanted = {.params = text_of("type=%s", sums[i].type),
                        .file = scratch_text("values.txt", sums[i].values)};
        assert_true(check_trial(device, wanted).first_sum == sums[i].sum);
    }
}

int main(int argc, char **argv) {
    static gb_device_info found;
    device = argc > 1 ? &found : NULL;
    if (argc > 1 && strcmp(argv[1], "pocl") == 0) {
        stride = 7;
        if (!find_pocl(&found))
            return skip_all(NO_POCL);
    } else if (argc > 1) {
        gb_isa isa = strcmp(argv[1], "avx512") == 0 ? GB_ISA_AVX512
                     : strcmp(argv[1], "avx2") == 0 ? GB_ISA_AVX2
                                                    : GB_ISA_PLAIN;
        if (!find_cpu(isa, &found))
            return skip_all("this processor lacks these instructions");
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_sums_have_known_answers),
        cmocka_unit_test(hard_data_is_rounded_once),
        cmocka_unit_test(long_columns_and_short_sums_are_rounded_once),
        cmocka_unit_test(whole_lines_give_way_to_hard_data),
        cmocka_unit_test(columns_of_any_height_are_read_once_and_no_further),
        cmocka_unit_test(long_batches_give_way_to_short_ones),
        cmocka_unit_test(streams_a_power_of_two_apart_lose_nothing),
        cmocka_unit_test(every_variant_takes_awkward_shapes),
        cmocka_unit_test(symmetric_sums_read_only_the_upper_triangle),
        cmocka_unit_test(a_triangle_goes_on_where_its_batches_end),
        cmocka_unit_test(a_bad_diagonal_does_not_spoil_no_diag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
