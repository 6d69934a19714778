/* Workers that outlive a case. */
#include <stdlib.h>

#include <glib.h>

#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

#define QUICKLY "--repeat 2 --no-flush --threads 2 "
#define LITTER QUICKLY "--suite litter.ini --device cpu --plugin '" LITTER_PLUGIN "' "

static int write_suite(void **state) {
    int failed = enter_scratch_folder(state);
    scratch_text("litter.ini", "[litter]\n");
    return failed;
}

/* For each result, the number of its worker in the order of their first use. */
static const char *workers(void) {
    return query("WITH used AS (SELECT measurement_id, value, min(measurement_id) OVER (PARTITION "
                 "BY value) AS first FROM latest JOIN metrics USING (measurement_id)) SELECT "
                 "dense_rank() OVER (ORDER BY first) FROM used ORDER BY measurement_id");
}

static void one_worker_serves_cases_and_each_finds_it_clean(void **state) {
    (void)state;
    gpubench_run(0, LITTER "--set deed=counts,declines,rounds_up,none");
    assert_string_equal(query("SELECT status, message LIKE '%worker%' IS 1 FROM latest"),
                        "ok 0; unsupported 0; ok 0; ok 0");
    assert_string_equal(workers(), "1; 1; 1");
}

static void a_worker_that_cannot_be_cleaned_is_replaced(void **state) {
    (void)state;
    gpubench_run(0, LITTER "--set deed=sets_variable,starts_thread,counts,none");
    assert_string_equal(query("SELECT count(*) FROM latest WHERE message LIKE '%worker%'"), "0");
    assert_string_equal(workers(), "1; 2; 3; 3");
}

static void a_failure_costs_only_its_own_measurement(void **state) {
    (void)state;
    gpubench_run(1, LITTER "--set deed=counts,dies,rounds_up,errs,none");
    assert_string_equal(query("SELECT status FROM latest"), "ok; crashed; ok; wrong; ok");
    assert_string_equal(workers(), "1; 2; 3");
}

static void a_failure_that_an_earlier_case_caused_is_not_held_against_the_next(void **state) {
    (void)state;
    static const char *const deeds[][2] = {
        {"dies", "signal 9"}, {"hangs", "stopped after 2 s"}, {"errs", "thirds[0] is"}};
    for (size_t i = 0; i < LENGTH(deeds); i++) {
        gpubench_run(0, text_of(LITTER "--timeout 2 --set deed=marks,%s_if_marked", deeds[i][0]));
        assert_string_equal(query("SELECT status, processes, repetitions FROM latest"),
                            "ok 1 2; ok 1 2");
        assert_string_equal(workers(), "1; 2");
        assert_contains(query("SELECT message FROM latest"), "it passed in a new worker");
        assert_contains(query("SELECT message FROM latest"), deeds[i][1]);
        assert_string_equal(query("SELECT sum(mismatches) FROM diffs JOIN latest USING "
                                  "(measurement_id)"),
                            "0");
    }
}

/* To the runner this is a race, which a second try would usually miss. */
static void a_wrong_answer_after_right_ones_gets_no_second_try(void **state) {
    (void)state;
    gpubench_run(1, LITTER "--set deed=marks,errs_later_if_marked");
    assert_string_equal(query("SELECT status FROM latest"), "ok; wrong");
}

/* Twelve of them wait for the next case. */
static void each_of_several_processes_is_a_worker_of_its_own(void **state) {
    (void)state;
    shell(0, "mkdir seen");
    gpubench_run(0, LITTER "--set deed=counts,none --processes 3");
    assert_string_equal(workers(), "1; 1");
    assert_string_equal(shell(0, "ls seen | wc -l; rmdir seen/*"), "3\n");
    gpubench_run(0, LITTER "--set deed=counts,none --processes 15");
    assert_string_equal(query("SELECT processes FROM latest"), "15; 15");
    assert_string_equal(shell(0, "ls seen | wc -l"), "18\n");
}

/* Each case has a second input, from the seed before its own. */
static void inputs_are_made_once_and_fail_only_in_their_turn(void **state) {
    (void)state;
    shell(0, "mkdir made");
    gpubench_run(0, LITTER "--set deed=none,counts,marks");
    assert_string_equal(shell(0, "ls made | sed 's/-[^-]*$//' | xargs"),
                        "counts-0 counts-1 marks-0 marks-1 none-0 none-1\n");
    assert_string_equal(query("SELECT substr(input_note, 1, 9) FROM latest"),
                        "made/none; made/coun; made/mark");
    gpubench_run(2, LITTER "--set deed=none,dies_generating,counts,has_no_input,marks");
    assert_contains(shell_errors(), "nothing to make it of");
    assert_string_equal(query("SELECT status FROM latest"), "ok; crashed; ok");
}

/* With no cached answers and four threads, the first run also compiles ahead. */
static void a_shuffled_suite_gives_the_same_statuses_and_digests(void **state) {
    (void)state;
    const char *sections[] = {"[kmeans]\nn = 1003\nd = 4\nk = 5\niterations = 2\nvariant = fused\n",
                              "[kmeans]\nn = 1500\nd = 4\nk = 5\niterations = 3\nvariant = fused\n",
                              "[reduce]\nrows = 40\ncols = 33\nvariant = exact\n",
                              "[reduce]\nrows = 90\ncols = 33\nvariant = exact\n",
                              "[litter]\ndeed = counts\n",
                              "[litter]\ndeed = dies, rounds_up\n",
                              "[litter]\ndeed = errs, sets_variable\n",
                              "[litter]\ndeed = marks\n",
                              "[litter]\ndeed = errs_if_marked, dies_if_marked\n",
                              NULL};
    enum { SECTIONS = LENGTH(sections) - 1, ORDERS = 3 };
    shell(0, "mkdir -p new \"$GPUBENCH_CACHE/opencl\" && ln -s \"$GPUBENCH_CACHE/opencl\" new");
    setenv("GPUBENCH_CACHE", scratch_path("new"), 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree char *first = NULL;
    for (int order = 0; order < ORDERS; order++) {
        g_autofree char *suite = g_strjoinv("", (char **)sections);
        scratch_text("mixed.ini", suite);
        gpubench_run(1, text_of("--suite mixed.ini --plugin '" LITTER_PLUGIN "' --check-only "
                                "--threads 4 --device reference,cpu%s",
                                program_finds_pocl() ? ",opencl:pocl" : ""));
        const char *results = query("SELECT case_name, variant, device, status, digest FROM latest "
                                    "ORDER BY case_name, variant, device");
        first = first ? first : g_strdup(results);
        assert_string_equal(results, first);
        for (int i = SECTIONS - 1; i > 0; i--) {
            int other = g_rand_int_range(random, 0, i + 1);
            const char *moved = sections[other];
            sections[other] = sections[i];
            sections[i] = moved;
        }
    }
    assert_string_equal(
        query("SELECT case_name, status FROM latest WHERE status != 'ok' ORDER BY 1"),
        "litter/deed=dies crashed; litter/deed=errs wrong");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_of_several_processes_is_a_worker_of_its_own),
        cmocka_unit_test(one_worker_serves_cases_and_each_finds_it_clean),
        cmocka_unit_test(a_worker_that_cannot_be_cleaned_is_replaced),
        cmocka_unit_test(a_failure_costs_only_its_own_measurement),
        cmocka_unit_test(a_failure_that_an_earlier_case_caused_is_not_held_against_the_next),
        cmocka_unit_test(a_wrong_answer_after_right_ones_gets_no_second_try),
        cmocka_unit_test(inputs_are_made_once_and_fail_only_in_their_turn),
        cmocka_unit_test(a_shuffled_suite_gives_the_same_statuses_and_digests),
    };
    return cmocka_run_group_tests(tests, write_suite, NULL);
}
