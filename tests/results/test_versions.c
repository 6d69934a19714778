/* version_1.db is in the first format, and has rows in every table. It is never made
 * again: every later version must open it whole. */
#include "base/text.h"
#include "results/store.h"
#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

#define WITH_ORIGINAL "ATTACH 'original.db' AS original; "

static const char *gpubench(int exit_status, const char *arguments) {
    return shell(exit_status, text_of("\"$gpubench\" %s", arguments));
}

static int open_a_copy(void **state) {
    int failed = enter_scratch_folder(state);
    shell(0, "mkdir -p results; cat '" VERSION_1 "' | tee original.db >" TEST_DATABASE);
    return failed;
}

static void upgrade(void) {
    gb_store *store = NULL;
    assert_ok(gb_store_open(TEST_DATABASE, GB_STORE_WRITE, &store));
    gb_store_close(store);
    assert_string_equal(query("PRAGMA user_version"), "2");
}

static void every_table_and_view_keeps_its_rows_and_columns(void **state) {
    (void)state;
    upgrade();
    g_auto(GStrv) names = gb_split_commas(
        query(WITH_ORIGINAL "SELECT group_concat(name) FROM "
                            "original.sqlite_master WHERE type IN ('table', 'view')"));
    assert_int_equal(g_strv_length(names), 23);
    for (size_t i = 0; names[i]; i++) {
        const char *name = names[i];
        const char *columns = query(text_of(
            WITH_ORIGINAL
            "SELECT group_concat('[' || name || ']') FROM pragma_table_info('%s', 'original')",
            name));
        const char *old = text_of("SELECT %s FROM original.%s", columns, name);
        const char *new = text_of("SELECT %s FROM main.%s", columns, name);
        const char *sql = text_of(
            WITH_ORIGINAL "SELECT '%s', count(*) > 0, count(*) - (SELECT count(*) FROM (%s)),"
                          " (SELECT count(*) FROM (%s EXCEPT %s)) FROM (%s)",
            name, new, old, new, old);
        assert_string_equal(query(sql), text_of("%s 1 0 0", name));
    }
    assert_string_equal(query("PRAGMA integrity_check; PRAGMA foreign_key_check"), "ok");
}

/* This fails if schema_1.sql is changed in place, where a further file was needed. */
static void an_old_file_ends_with_the_schema_of_a_new_one(void **state) {
    (void)state;
    upgrade();
    /* The file holds a shard without its others. */
    gpubench(3, "merge " TEST_DATABASE " --db new.db");
    assert_string_equal(
        query("ATTACH 'new.db' AS new; WITH objects AS (SELECT name, sql FROM main.sqlite_master"
              " UNION ALL SELECT name, sql FROM new.sqlite_master)"
              " SELECT name FROM objects GROUP BY name, sql HAVING count(*) != 2"),
        "");
}

static void the_commands_read_it(void **state) {
    (void)state;
    static const char *const expected[][2] = {
        {"show first", "inertia=3530.83562"},
        {"show first --iterations --stages --diffs --metrics --workers --repetitions --datapoints",
         "29.6 us"},
        {"show joined --format csv", "kmeans/n=600/d=4/k=5/iterations=3/type=f32"},
        {"show imported", "12.5 ns"},
        {"show wrong", "launches[0] is 0, not 2"},
        {"show unfinished", "17% memory"},
        {"tune --list", "tile=1048576"},
        {"history --case '*n=500*' --device cpu", "36.4 us"},
        {"export first --format json", "bc02679b"},
    };
    for (size_t i = 0; i < LENGTH(expected); i++)
        assert_contains(gpubench(0, expected[i][0]), expected[i][1]);
    assert_contains(gpubench(3, "gate --baseline first --candidate unfinished --device cpu"),
                    "Run 7 is unfinished");
    shell(0, "cmp original.db " TEST_DATABASE);
}

static const char *all_that_is_shown(void) {
    return shell(0, "for run in 1 2 3 4 5 6 7; do \"$gpubench\" show $run --format json --workers "
                    "--repetitions --datapoints || exit; done >shown; cksum <shown");
}

static void facts_that_stood_only_in_texts_get_their_columns(void **state) {
    (void)state;
    query("UPDATE measurements SET promise = 'tolerance', message = 'imported from X' WHERE id = 2;"
          "UPDATE measurements SET promise = 'unchecked', command = '''./it''\\'''' s'' "
          "--benchmark a'"
          " WHERE id = 3; UPDATE datapoints SET stage = iif(sequence, 'upload', 'download') WHERE "
          "sequence < 2");
    /* A reader works them out for itself. */
    const char *before = text_of("%s", all_that_is_shown());
    upgrade();
    assert_string_equal(all_that_is_shown(), before);
    assert_string_equal(
        query("SELECT origin, executable FROM measurements WHERE id <= 5 ORDER BY id"),
        "measured -; peer -; tool ./it' s; measured -; tool ./bench");
    assert_string_equal(
        query("SELECT DISTINCT origin, timer FROM measurements WHERE median_ns ORDER BY 1"),
        "measured raw; peer -; tool -");
    assert_string_equal(query("SELECT stage FROM datapoints WHERE is_transfer GROUP BY 1"),
                        "download; upload");
}

static void it_takes_new_runs(void **state) {
    (void)state;
    gpubench_run(0, "--suite ceilings --size smoke --case '*launch*' --device cpu --check-only");
    assert_string_equal(query("SELECT run_id, status FROM latest"), "8 ok");
}

static void only_new_repetitions_say_whether_they_were_held(void **state) {
    (void)state;
    bool has_pocl = program_finds_pocl();
    gpubench_run(
        0,
        text_of(
            "--suite ceilings --size smoke --case '*probe=read*' --repeat 2 --no-flush --device %s",
            has_pocl ? "cpu,opencl:pocl" : "cpu"));
    gpubench(3, "merge " TEST_DATABASE " --db merged.db");
    assert_string_equal(query("ATTACH 'merged.db' AS merged; SELECT DISTINCT held FROM "
                              "merged.repetitions ORDER BY held"),
                        has_pocl ? "-; 0; 1" : "-; 0");
    assert_contains(gpubench(0, "show first --repetitions --format json"), "\"held\": null");
    assert_contains(gpubench(0, "show --device cpu --repetitions --format json"),
                    "\"held\": false");
    if (has_pocl)
        assert_contains(gpubench(0, "show --device opencl --repetitions --format csv"), ",true\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_table_and_view_keeps_its_rows_and_columns, open_a_copy),
        cmocka_unit_test_setup(an_old_file_ends_with_the_schema_of_a_new_one, open_a_copy),
        cmocka_unit_test_setup(the_commands_read_it, open_a_copy),
        cmocka_unit_test_setup(facts_that_stood_only_in_texts_get_their_columns, open_a_copy),
        cmocka_unit_test_setup(it_takes_new_runs, open_a_copy),
        cmocka_unit_test_setup(only_new_repetitions_say_whether_they_were_held, open_a_copy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
