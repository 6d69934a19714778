/* Other people's matrices, found through GPUBENCH_DATA. The sums come from Python's math.fsum. */
#include "checking.h"

static gb_device_info cpu, pocl;
static bool has_pocl;

static void expect_first_sum(const char *name, const char *params, double sum) {
    trial wanted = {.params = params, .file = public_data(text_of("matrices/%s", name))};
    assert_true(check_trial(NULL, wanted).first_sum == sum);
    assert_true(check_trial(&cpu, wanted).first_sum == sum);
    if (has_pocl)
        assert_true(check_trial(&pocl, wanted).first_sum == sum);
}

static void matrix_market_files_have_their_sums(void **state) {
    (void)state;
    static const struct {
        const char *name;
        double sum, without_diagonal;
        bool is_symmetric;
    } files[] = {
        {"LFAT5.mtx", 12581499.907366201, -25162955.830092404, true},
        {"hilbert_real_symmetric_array_10.mtx", 13.375428063508538, 11.24217253334899, true},
        {"random_real_general_array_10_20.mtx", 91.20046163538125, 253.81970792549623, false},
        {"can24_pattern_symmetric_coordinate_24.mtx", 160, 136, true},
    };
    for (size_t i = 0; i < LENGTH(files); i++) {
        expect_first_sum(files[i].name, "type=f64", files[i].sum);
        expect_first_sum(files[i].name, "type=f64 no_diag=true", files[i].without_diagonal);
        if (files[i].is_symmetric)
            expect_first_sum(files[i].name, "type=f64 op=sum_symmetric", files[i].sum);
    }
    expect_first_sum("can24_pattern_symmetric_coordinate_24.mtx", "type=i32", 160);
}

static void npy_files_keep_their_rows_in_either_order(void **state) {
    (void)state;
    expect_first_sum("data_float32_2x3_corder.npy", "op=rowwise", 0 + 1 + 2);
    expect_first_sum("data_int32_2x3_corder.npy", "op=colwise type=i32", 0 + 3);
    expect_first_sum("data_float64_2x3_forder.npy", "op=rowwise type=f64", 0 + 2 + 4);
    expect_first_sum("data_float64_2x3_forder.npy", "op=colwise", 0 + 1);
}

int main(void) {
    if (!public_data(""))
        return skip_all("GPUBENCH_DATA does not name a folder of public data");
    find_cpu(GB_ISA_AVX512, &cpu);
    has_pocl = find_pocl(&pocl);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matrix_market_files_have_their_sums),
        cmocka_unit_test(npy_files_keep_their_rows_in_either_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
