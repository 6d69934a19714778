#include "results/samples.h"
#include "support/test.h"

static int make_runs(void **state) {
    (void)state;
    static const char *const labels[] = {"nightly", "nightly", "1", "2024", "v1.2:fix", NULL};
    gb_store *store = open_scratch_store("runs.db");
    for (size_t i = 0; i < sizeof labels / sizeof *labels; i++)
        begin_sample_run(store, labels[i]);
    gb_store_close(store);
    store = open_scratch_store("other.sqlite");
    begin_sample_run(store, "a:b");
    gb_store_close(store);
    gb_store_close(open_scratch_store("none.db"));
    return 0;
}

static int64_t find(const char *name) {
    g_auto(gb_stored_run) run = {0};
    gb_status status = gb_store_open_run(scratch_path("runs.db"), name, &run);
    assert_int_equal(status, status ? GB_BAD_INPUT : GB_OK);
    return status ? GB_NONE : run.id;
}

static void ids_labels_and_latest(void **state) {
    (void)state;
    assert_int_equal(find("latest"), 6);
    assert_int_equal(find("nightly"), 2);
    assert_int_equal(find("1"), 1);
    assert_int_equal(find("2024"), 4);
    assert_int_equal(find("v1.2:fix"), 5);
}

static void runs_in_other_files(void **state) {
    (void)state;
    assert_int_equal(find(scratch_path("runs.db:nightly")), 2);
    assert_int_equal(find(scratch_path("other.sqlite:latest")), 1);
    assert_int_equal(find(scratch_path("other.sqlite:a:b")), 1);
}

static void a_missing_run_is_explained(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"nighlty", "did you mean \"nightly\""},
        {"lastest", "did you mean \"latest\""},
        {"7", "has no run 7"},
        {"99999999999999999999999", "has no run 9999"},
        {"", "unknown run"},
        {scratch_path("none.db:latest"), "holds no runs"},
        {scratch_path("absent.db:1"), "there is no database"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(find(cases[i][0]), GB_NONE);
        assert_contains(gb_error_message(), cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_labels_and_latest),
        cmocka_unit_test(runs_in_other_files),
        cmocka_unit_test(a_missing_run_is_explained),
    };
    return cmocka_run_group_tests(tests, make_runs, NULL);
}
