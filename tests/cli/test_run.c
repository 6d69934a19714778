/* What a run prints, records and caches. */

#include <jansson.h>

#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

#define SMALL "--suite kmeans --size smoke --case '*/d=4/*' --set n=500 "
#define ONE_RESULT SMALL "--device cpu --variant fused "

static void the_smoke_suite_has_one_exact_digest_a_case_on_all_devices(void **state) {
    (void)state;
    gpubench_run(0, "--suite kmeans --size smoke --variant fused,buffered --repeat 1 --no-flush");
    assert_string_equal(query("SELECT DISTINCT count(DISTINCT digest), min(status = 'ok'), "
                              "min(median_ns > 0) FROM latest GROUP BY case_id"),
                        "1 1 1");
    const char *devices = query("SELECT DISTINCT device FROM latest");
    assert_contains(devices, program_finds_pocl() ? "reference; cpu; opencl:0" : "reference; cpu");
}

static void json_has_the_keys_that_scripts_rely_on(void **state) {
    (void)state;
    const char *options = ONE_RESULT "--set n=500,2^40 --format json --dump out";
    json_t *root = json_loads(gpubench_run(0, options), JSON_REJECT_DUPLICATES, NULL);
    const char *algorithm, *name, *variant, *device, *status, *promise, *digest, *dump, *refused;
    json_int_t run, iterations, median;
    double inertia;
    json_error_t error;
    if (json_unpack_ex(root, &error, 0, "{sI s[{ss ss ss ss ss ss ss sI sI s{sF} ss} {ss sn}!]}",
                       "run", &run, "results", "algorithm", &algorithm, "case", &name, "variant",
                       &variant, "device", &device, "status", &status, "promise", &promise,
                       "digest", &digest, "iterations", &iterations, "median_ns", &median,
                       "metrics", "inertia", &inertia, "dump", &dump, "status", &refused,
                       "median_ns"))
        fail_msg("%s", error.text);
    assert_string_equal(text_of("%s %s %s %s %s %s %lld %s", algorithm, name, variant, device,
                                status, promise, iterations, refused),
                        "kmeans kmeans/n=500/d=4/k=5/iterations=3/type=f32 fused cpu ok exact 3 "
                        "unsupported");
    assert_string_equal(
        text_of("%lld %s %lld %s 1", run, digest, median, dump),
        query(text_of(
            "SELECT run_id, digest, median_ns, dump, abs(value / %.17g - "
            "1) < 1e-15 FROM latest JOIN metrics USING (measurement_id) WHERE iteration IS NULL",
            inertia)));
    json_decref(root);
}

static const char *of_latest_run(const char *columns) {
    return query(text_of("SELECT %s FROM runs ORDER BY id DESC LIMIT 1", columns));
}

static void a_run_records_how_and_where_it_ran(void **state) {
    (void)state;
    shell(0, "GPUBENCH_CPU_ISA=plain UNRELATED=1 \"$gpubench\" run " ONE_RESULT
             "--label \"it's mine\" --threads 3 --processes 2 --repeat 2 --set seed=7 "
             "--set group_points=96");
    assert_string_equal(
        of_latest_run("label, exit_status, size, threads, processes, flushes_cache, check_only, "
                      "variables ->> 'GPUBENCH_CPU_ISA', variables ->> 'UNRELATED'"),
        "it's mine 0 smoke 3 2 1 0 plain -");
    assert_contains(of_latest_run("command"), "--case '*/d=4/*'");
    assert_contains(of_latest_run("command"), "--label 'it'\\''s mine'");
    assert_contains(of_latest_run("compiler_flags"), "-ffp-contract=off");
    assert_string_equal(of_latest_run("working_directory || char(10)"), shell(0, "pwd -P"));
    assert_string_equal(
        of_latest_run("(ended || version || compiler || host || system || processor || affinity) "
                      "NOT NULL"),
        "1");
    assert_string_equal(query("SELECT seed, settings, processes, repetitions + unbelieved, "
                              "length(input_digest), isa, compute_units FROM latest JOIN devices d "
                              "ON d.id = device_id"),
                        "7 {\"group_points\":96} 2 4 32 plain 3");
    assert_contains(shell(0, "\"$gpubench\" show \"it's mine\""), "seed=7");
}

static void a_run_records_the_working_directorys_commit(void **state) {
    (void)state;
    if (!*shell(0, "command -v git || true"))
        skip();
    const char *commit =
        text_of("%s", shell(0, "unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE; export HOME=\"$PWD\"; "
                               "git init -q project && cd project && git -c user.name=test -c "
                               "user.email=test@example.org commit -q --allow-empty -m first && "
                               "git rev-parse HEAD && \"$gpubench\" run " ONE_RESULT
                               "--check-only --db ../" TEST_DATABASE " >/dev/null"));
    assert_string_equal(of_latest_run("working_commit || char(10)"), commit);
}

static void check_only_stores_diffs_and_no_time(void **state) {
    (void)state;
    gpubench_run(0, ONE_RESULT "--check-only");
    assert_string_equal(query("SELECT status, median_ns, repetitions + unbelieved, count(*) FROM "
                              "latest JOIN diffs USING (measurement_id)"),
                        "ok - 0 9");
    assert_string_equal(of_latest_run("check_only"), "1");
}

static void run_with_cache(const char *cache) {
    shell(0, text_of("GPUBENCH_CACHE=%s \"$gpubench\" run " ONE_RESULT "--check-only", cache));
}

static void a_damaged_reference_cache_is_made_again(void **state) {
    (void)state;
    static const char *const damages[] = {": >$entry", "truncate -s -40 $entry",
                                          "printf xx | dd of=$entry bs=1 seek=330 conv=notrunc"};
    run_with_cache("cache");
    shell(0, "cp cache/reference/* sound");
    for (size_t i = 0; i < LENGTH(damages); i++) {
        shell(1, text_of("entry=$(ls cache/reference/*); %s; cmp $entry sound", damages[i]));
        run_with_cache("cache");
        shell(0, "cmp cache/reference/* sound");
    }
}

static void a_cache_that_cannot_be_written_costs_only_time(void **state) {
    (void)state;
    scratch_text("file", "");
    run_with_cache("file/cache");
    assert_string_equal(query("SELECT status FROM latest"), "ok");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_smoke_suite_has_one_exact_digest_a_case_on_all_devices),
        cmocka_unit_test(json_has_the_keys_that_scripts_rely_on),
        cmocka_unit_test(a_run_records_how_and_where_it_ran),
        cmocka_unit_test(a_run_records_the_working_directorys_commit),
        cmocka_unit_test(check_only_stores_diffs_and_no_time),
        cmocka_unit_test(a_damaged_reference_cache_is_made_again),
        cmocka_unit_test(a_cache_that_cannot_be_written_costs_only_time),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
