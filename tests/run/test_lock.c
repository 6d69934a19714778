/* Runs that share a machine, with a lock file of this test's own. */
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

#include "background.h"
#include "run/lock.h"

static const gb_device_info card = {.backend = "cuda", .name = "Card", .uuid = "1"},
                            card_in_opencl = {.backend = "opencl", .name = "Card", .uuid = "1"},
                            other_card = {.backend = "cuda", .name = "Card", .uuid = "2"},
                            cpu = {.backend = "cpu", .name = "Processor", .is_cpu = true},
                            pocl = {.backend = "opencl", .name = "pthread", .is_cpu = true};

static int set_up(void **state) {
    return start_afresh(state) || setenv("GPUBENCH_LOCK", scratch_path("lock"), 1);
}

/* Releases both locks, which must agree. */
static bool collide(gb_device_lock first, gb_device_lock second) {
    bool is_disturbed = gb_unlock_device(first);
    assert_int_equal(gb_unlock_device(second), is_disturbed);
    return is_disturbed;
}

static bool meets(const gb_device_info *held, bool held_is_timed, const gb_device_info *other,
                  bool other_is_timed) {
    gb_device_lock first = gb_lock_device(held, held_is_timed, 0);
    return collide(first, gb_lock_device(other, other_is_timed, 0));
}

static void timed_work_shares_its_hardware_with_nothing(void **state) {
    (void)state;
    assert_true(meets(&card, true, &card_in_opencl, true));
    assert_true(meets(&card, false, &card, true));
    assert_true(meets(&cpu, true, &pocl, true));
    assert_true(meets(&cpu, true, NULL, false));
    assert_false(meets(&card, true, &other_card, true));
    assert_false(meets(&card, true, &cpu, true));
    assert_false(meets(&cpu, false, NULL, false));
}

static void an_intruder_is_noticed_after_it_has_left(void **state) {
    (void)state;
    gb_device_lock held = gb_lock_device(&card, true, 0),
                   beside = gb_lock_device(&other_card, true, 0);
    assert_true(gb_unlock_device(gb_lock_device(&card, true, 0)));
    assert_true(gb_unlock_device(held));
    assert_false(gb_unlock_device(beside));
    assert_false(gb_unlock_device(gb_lock_device(&card, true, 0)));
}

static void reading_a_file_takes_the_lock(void **state) {
    (void)state;
    scratch_text("empty.csv", "");
    gb_device_lock held = gb_lock_device(&cpu, true, 0);
    gpubench_run(2, "--suite reduce --input empty.csv --device reference --timeout 0.01");
    assert_contains(shell_errors(), "empty.csv");
    assert_true(gb_unlock_device(held));
}

static gb_device_lock lock_core(int core) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    return gb_lock_device(&cpu, true, 0);
}

static void runs_that_are_pinned_meet_only_on_one_core(void **state) {
    (void)state;
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    int own = sched_getcpu();
    for (int core = 0; core < CPU_SETSIZE; core++) {
        if (!CPU_ISSET(core, &allowed))
            continue;
        gb_device_lock first = lock_core(own), second = lock_core(core);
        assert_int_equal(second.is_disturbed, core == own);
        gb_unlock_device(second);
        gb_unlock_device(first);
    }
    assert_int_equal(sched_setaffinity(0, sizeof allowed, &allowed), 0);
}

static void eight_runs_wait_for_the_lock_and_write_one_new_database(void **state) {
    (void)state;
    shell(0, "for i in 1 2 3 4 5 6 7 8; do COUNTDOWN_FAULT=needs_solitude \"$gpubench\" run " COUNT
             "--set from=1,2 & done; wait");
    assert_int_equal(count_of(shell_errors(), "gpubench:"), 0);
    expect_sound_database();
    assert_string_equal(query("SELECT count(*), sum(exit_status = 0), sum(ok) FROM run_summaries;"
                              "SELECT sum(disturbed) FROM results"),
                        "8 8 16; 0");
}

static void a_run_that_gets_no_lock_is_flagged_and_cannot_pass_a_gate(void **state) {
    (void)state;
    gpubench_run(0, COUNT);
    pid_t holder = start_hanging("run", "--db other.db");
    gpubench_run(0, COUNT "--timeout 5");
    assert_int_equal(kill(holder, SIGKILL), 0);
    wait_for_all(holder);
    gpubench_run(0, COUNT);
    assert_string_equal(query("SELECT disturbed FROM results ORDER BY run_id"), "0; 1; 0");
    assert_contains(gpubench(3, "gate --baseline 1 --candidate 2"),
                    "another run used the device while the candidate was timed");
    assert_string_equal(shell(0, "\"$gpubench\" history --format csv | cut -d, -f1 | xargs"),
                        "run 1 3\n");
}

static void the_sides_of_a_live_gate_get_the_lock(void **state) {
    (void)state;
    gpubench(0, "gate " COUNT "--baseline-command \"'$gpubench'\" " AT_ANY_SPEED);
    assert_string_equal(query("SELECT status, disturbed FROM results"), "ok 0; ok 0");
}

static void a_lock_file_that_cannot_be_opened_costs_only_the_lock(void **state) {
    (void)state;
    shell(0, "GPUBENCH_LOCK=absent/lock \"$gpubench\" run " COUNT);
    assert_int_equal(
        count_of(shell_errors(), "cannot lock devices against other runs: absent/lock"), 1);
    shell(0, "echo mine >notes; GPUBENCH_LOCK=notes \"$gpubench\" run " COUNT);
    assert_contains(shell_errors(), "notes: it is not a lock file");
    assert_string_equal(shell(0, "cat notes"), "mine\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(timed_work_shares_its_hardware_with_nothing, set_up),
        cmocka_unit_test_setup(an_intruder_is_noticed_after_it_has_left, set_up),
        cmocka_unit_test_setup(reading_a_file_takes_the_lock, set_up),
        cmocka_unit_test_setup(runs_that_are_pinned_meet_only_on_one_core, set_up),
        cmocka_unit_test_setup(eight_runs_wait_for_the_lock_and_write_one_new_database, set_up),
        cmocka_unit_test_setup(a_run_that_gets_no_lock_is_flagged_and_cannot_pass_a_gate, set_up),
        cmocka_unit_test_setup(the_sides_of_a_live_gate_get_the_lock, set_up),
        cmocka_unit_test_setup(a_lock_file_that_cannot_be_opened_costs_only_the_lock, set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
