/* The GPU's kernels against exact rational arithmetic: on PoCL, or on a GPU of the backend that the
 * argument names. Each line compiles one program, which takes PoCL seconds, so it gets fewer. */
#include "checking.h"

static gb_device_info device;

static void check(const char *params, const char *settings) {
    check_hard_data(&device, params, text_of("shape=gpu group_size=32 %s", settings));
}

static void whole_sums(void **state) {
    (void)state;
    check("op=sum rows=36 cols=45", "tile=600");
    check("op=sum_symmetric rows=70 cols=70 type=f64", "down=2 tile=500");
    if (!device.is_cpu)
        check("op=sum rows=41 cols=50 block=1:2:39:47 no_diag=true type=i32", "down=4");
}

static void sums_of_columns(void **state) {
    (void)state;
    check("op=colwise rows=21 cols=70 no_diag=true", "down=1");
    check("op=colwise rows=300 cols=9 type=f64", "down=8 tile=900");
}

static void sums_of_rows(void **state) {
    (void)state;
    check("op=rowwise rows=44 cols=75 block=4:3:36:72 no_diag=true", "down=4 tile=700");
    /* No power of two fits these rows, so some items are left over. */
    check("op=rowwise rows=5 cols=96 type=f64", "");
}

static void sums_of_one_batch(void **state) {
    (void)state;
    check("op=rowwise rows=9000 cols=3 type=f64", "");
    if (!device.is_cpu)
        check("op=colwise rows=4 cols=70001 no_diag=true", "");
}

/* Many groups at once, which on hard data help each other. */
static void chosen_layouts(void **state) {
    (void)state;
    static const char *const cases[] = {
        "op=sum rows=999 cols=701",
        "op=sum_symmetric rows=600 cols=600 type=f64",
        "op=colwise rows=50001 cols=5 type=f64",
        "op=colwise rows=100 cols=3000",
        "op=rowwise rows=12 cols=30000",
        "op=rowwise rows=33 cols=9000 type=f64",
    };
    if (device.is_cpu)
        skip(); /* it compiles too slowly */
    for (size_t i = 0; i < LENGTH(cases); i++)
        check_hard_data(&device, cases[i], "");
    check_hard_data(&device, cases[0], "group_size=32 tile=1");
}

static void tree_keeps_its_bound(void **state) {
    (void)state;
    check_trial(&device, (trial){.params = "op=rowwise rows=24 cols=999",
                                 .variant = "tree",
                                 .settings = "shape=gpu group_size=32 tile=4000"});
}

static bool find_gpu(const char *backend) {
    g_autoptr(GArray) found = GB_ARRAY_OF(gb_device_info);
    gb_status status = gb_device_list(gb_backend_named(backend), found);
    bool is_found = false;
    for (size_t i = 0; i < found->len && !status && !is_found; i++) {
        device = g_array_index(found, gb_device_info, i);
        is_found = !device.is_cpu;
    }
    return is_found;
}

int main(int argc, char **argv) {
    if (argc > 1 ? !find_gpu(argv[1]) : !find_pocl(&device))
        return skip_all(argc > 1 ? "this backend has no GPU here" : NO_POCL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_sums),     cmocka_unit_test(sums_of_columns),
        cmocka_unit_test(sums_of_rows),   cmocka_unit_test(sums_of_one_batch),
        cmocka_unit_test(chosen_layouts), cmocka_unit_test(tree_keeps_its_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
