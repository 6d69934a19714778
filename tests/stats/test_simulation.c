/* Seeded gates over 50 cases, with a 2% threshold. Stored runs have 10 processes, and live gates
 * time for 20 pairs. An argument sets the number of gates. */
#include <math.h>
#include <stdlib.h>

#include "noise.h"
#include "stats/stats.h"
#include "support/test.h"

enum { CASES = 50, PROCESSES = 10, ALLOWANCE = 20, HISTORY = 20 };

static int gates = 300;
static size_t looks = 100; /* of an endless gate */
static size_t pairs;       /* that live gates have taken */

typedef struct {
    const char *name;
    double spread;
    double drift;     /* from the first process of 20 to the last */
    double slow_mode; /* the chance that a process is 30% slower */
    double run_spread;
    int history;      /* runs */
    size_t processes; /* a side of a stored gate, if fewer than PROCESSES */
} machine;

typedef struct {
    double failed, passed; /* shares of the gates */
    double inconclusive;   /* of the cases */
} rates;

static const gb_ratio_rules rules = {
    .threshold = 0.02, .pass_below = 0.1, .chance = GB_FALSE_ALARMS / CASES};

static double time_at(const machine *on, size_t slot) {
    return exp(on->spread * normal() + on->drift * (double)slot / (2 * PROCESSES)) *
           (uniform() < on->slow_mode ? 1.3 : 1);
}

/* Two stored runs. Each shifts all its processes alike, and so did those of the history. */
static gb_ratio stored_case(const machine *on, double slowdown) {
    double times[2][PROCESSES], earlier[HISTORY];
    double shifts[] = {exp(on->run_spread * normal()), slowdown * exp(on->run_spread * normal())};
    for (size_t slot = 0; slot < 2 * PROCESSES; slot++)
        times[gb_side_at(slot)][slot / 2] = time_at(on, slot) * shifts[gb_side_at(slot)];
    gb_ratio_rules widened = rules;
    if (on->run_spread > 0) {
        for (int i = 0; i < on->history; i++)
            earlier[i] = exp(on->run_spread * normal() + on->spread * normal() / sqrt(PROCESSES));
        widened.between_runs =
            gb_spread_beyond((gb_times){earlier, on->history},
                             gb_spread_of((gb_times){times[0], PROCESSES}).variance / PROCESSES);
    }
    size_t count = on->processes ? on->processes : PROCESSES;
    return gb_ratio_of((gb_times){times[0], count}, (gb_times){times[1], count}, widened);
}

/* Both processes of a pair see the same drift, but each has its own mode. */
static double pair_at(const machine *on, size_t place) {
    return time_at(on, place) / time_at(on, place);
}

/* Pairs are drawn as the gate asks for them. */
static gb_ratio sample(const gb_simulation *gate, const machine *on, double slowdown) {
    static double values[GB_MOST_PROCESSES];
    gb_times ratios = {values, 0};
    for (; gb_needs_pair(gate->sampling, ratios, gate->rules, ratios.count < gate->allowance);
         ratios.count++)
        values[ratios.count] = slowdown * pair_at(on, ratios.count);
    pairs += ratios.count;
    return gb_sequential_ratio(ratios, gate->rules);
}

static gb_ratio live_case(const machine *on, double slowdown) {
    return sample(&(gb_simulation){{GB_LEAST_PAIRS, GB_MOST_LATE_PAIRS}, ALLOWANCE, rules}, on,
                  slowdown);
}

/* The command that an undecided gate prints, with no time to spare and one case's chance. */
static gb_ratio persistent_case(const machine *on, double slowdown) {
    gb_simulation gate = {{GB_LEAST_PAIRS, GB_MOST_PROCESSES}, 0, rules};
    gate.rules.chance = GB_FALSE_ALARMS;
    return sample(&gate, on, slowdown);
}

/* With --strict and time without end, a case right on the threshold is wrong whichever way it is
 * decided, and has the most looks to be so in. */
static gb_ratio endless_case(const machine *on, double slowdown) {
    gb_ratio_rules strict = {.threshold = 0.02, .pass_below = 0.02, .chance = GB_FALSE_ALARMS};
    return sample(&(gb_simulation){{GB_LEAST_PAIRS, 0}, looks, strict}, on, slowdown);
}

typedef gb_ratio case_gate(const machine *on, double slowdown);

static rates simulate(case_gate *gate, const machine *on, double slowdown, int cases, int count) {
    rates found = {0};
    pairs = 0;
    for (int i = 0; i < count; i++) {
        bool fails = false, passes = true;
        for (int c = 0; c < cases; c++) {
            gb_ratio ratio = gate(on, slowdown);
            fails |= ratio.outcome == GB_SLOWER;
            passes &= gate == endless_case ? ratio.high < 1.02 : gb_ratio_passes(ratio, rules);
            found.inconclusive += (ratio.outcome == GB_INCONCLUSIVE) / (double)(count * cases);
        }
        found.failed += fails / (double)count;
        found.passed += passes / (double)count;
    }
    print_message("%s, %s, %+.0f%%: %.2f%% of gates fail and %.2f%% pass, %.1f%% of cases "
                  "inconclusive, %.1f pairs\n",
                  gate == stored_case    ? "stored"
                  : gate == live_case    ? "live"
                  : gate == endless_case ? "endless"
                                         : "persistent",
                  on->name, 100 * (slowdown - 1), 100 * found.failed, 100 * found.passed,
                  100 * found.inconclusive, (double)pairs / (count * cases));
    return found;
}

static const machine machines[] = {
    {"1% spread", .spread = 0.01},
    {"5% spread", .spread = 0.05},
    {"20% spread", .spread = 0.2},
    {"1% spread and 10% drift", .spread = 0.01, .drift = 0.1},
    {"two modes, evenly", .spread = 0.01, .slow_mode = 0.5},
    {"two modes, one rare", .spread = 0.01, .slow_mode = 0.15},
};

static void identical_code_fails_at_most_one_gate_in_a_hundred(void **state) {
    (void)state;
    for (size_t i = 0; i < LENGTH(machines); i++) {
        assert_true(simulate(stored_case, &machines[i], 1, CASES, gates).failed <= 0.0101);
        assert_true(simulate(live_case, &machines[i], 1, CASES, gates / 3).failed <= 0.0101);
    }
}

static void few_processes_raise_few_false_alarms_and_catch_a_large_slowdown(void **state) {
    (void)state;
    for (size_t processes = 1; processes <= 3; processes++) {
        print_message("processes a side: %zu\n", processes);
        for (size_t i = 0; i < LENGTH(machines); i++) {
            machine brief = machines[i];
            brief.processes = processes;
            /* Two or three that all fall into one mode look precise, and nothing tells otherwise.
             */
            if (brief.slow_mode > 0 && processes > 1)
                continue;
            assert_true(simulate(stored_case, &brief, 1, CASES, 2 * gates).failed <= 0.0101);
            assert_true(simulate(stored_case, &brief, 20, 1, gates).failed >= 0.9);
        }
    }
}

static void identical_code_passes_on_a_quiet_machine(void **state) {
    (void)state;
    const machine fair = {"2% spread", .spread = 0.02};
    assert_true(simulate(stored_case, &fair, 1, CASES, gates).passed >= 0.97);
    assert_true(simulate(live_case, &fair, 1, CASES, gates / 3).passed >= 0.97);
}

static void a_slowdown_of_the_stated_amount_passes_at_most_one_gate_in_a_hundred(void **state) {
    (void)state;
    for (size_t i = 0; i < LENGTH(machines); i++) {
        assert_true(simulate(stored_case, &machines[i], 1.1, 1, 3 * gates).passed <= 0.01);
        assert_true(simulate(live_case, &machines[i], 1.1, 1, 3 * gates).passed <= 0.01);
    }
}

static void going_on_until_a_case_passes_decides_and_rarely_errs(void **state) {
    (void)state;
    for (size_t i = 0; i < LENGTH(machines); i++) {
        if (machines[i].drift > 0)
            continue;
        rates same = simulate(persistent_case, &machines[i], 1, 1, gates);
        assert_true(same.passed >= 0.98 && same.failed <= 0.0101);
        rates slower = simulate(persistent_case, &machines[i], 1.1, 1, gates);
        assert_true(slower.failed >= 0.98);
    }
}

static void a_look_after_every_pair_keeps_both_chances_of_error(void **state) {
    (void)state;
    rates edge = simulate(endless_case, &machines[1], 1.02, 1, 4 * gates);
    assert_true(edge.failed <= 0.01 && edge.passed <= 0.01);
}

static void a_clear_case_stops_early_and_an_alarm_takes_eight_pairs(void **state) {
    (void)state;
    const machine quiet = {"0.1% spread", .spread = 0.001};
    assert_true(simulate(live_case, &quiet, 1, 1, gates).inconclusive == 0);
    assert_true(pairs < (size_t)gates * (GB_LEAST_PAIRS + 1));
    assert_true(simulate(live_case, &quiet, 1.05, 1, gates).failed > 0.999);
    assert_int_equal(pairs, gates * GB_PAIRS_FOR_ALARM);
}

static gb_ratio ratio_with(size_t count, double slowdown, size_t *advised) {
    static double times[2][GB_MOST_PROCESSES];
    for (size_t slot = 0; slot < 2 * count; slot++)
        times[slot % 2][slot / 2] = exp(0.1 * normal()) * (slot % 2 ? slowdown : 1);
    gb_times old = {times[0], count}, new = {times[1], count};
    *advised = gb_processes_to_decide(old, new, rules, 2 * count);
    return gb_ratio_of(old, new, rules);
}

static void the_advised_processes_mostly_decide(void **state) {
    (void)state;
    for (int percent = 0; percent <= 15; percent += 15) {
        int decided = 0;
        for (int i = 0; i < gates; i++) {
            size_t count = PROCESSES;
            ratio_with(count, 1 + percent / 100.0, &count);
            gb_ratio ratio = ratio_with(count, 1 + percent / 100.0, &count);
            decided += ratio.outcome == GB_SLOWER || gb_ratio_passes(ratio, rules);
        }
        print_message("10%% spread, %+d%%: the advice decides %d of %d\n", percent, decided, gates);
        assert_true(decided >= 0.75 * gates);
    }
}

/* Only the slowed case is drawn, with the correction for 50, so no false alarm counts as a catch.
 */
static void five_per_cent_in_one_case_is_caught_nine_times_in_ten(void **state) {
    (void)state;
    assert_true(simulate(stored_case, &machines[0], 1.05, 1, 3 * gates).failed >= 0.9);
    assert_true(simulate(live_case, &machines[0], 1.05, 1, 3 * gates).failed >= 0.9);
    assert_true(simulate(live_case, &machines[3], 1.1, 1, gates).failed >= 0.9);
}

static void the_history_allows_for_the_spread_between_runs(void **state) {
    (void)state;
    machine moody = {"1% spread, and 3% between runs", .spread = 0.01, .run_spread = 0.03,
                     .history = HISTORY};
    assert_true(simulate(stored_case, &moody, 1, CASES, gates).failed <= 0.0101);
    assert_true(simulate(stored_case, &moody, 1.5, 1, gates).failed >= 0.9);
    machine young = {"the same with 4 runs of history", .spread = 0.01, .run_spread = 0.03,
                     .history = 4};
    assert_true(simulate(stored_case, &young, 1.5, 1, gates).failed >= 0.9);
}

static void the_detectable_slowdown_is_caught_about_nine_times_in_ten(void **state) {
    (void)state;
    double times[2][PROCESSES], detectable = 0;
    for (int i = 0; i < gates; i++) {
        for (size_t slot = 0; slot < 2 * PROCESSES; slot++)
            times[slot % 2][slot / 2] = time_at(&machines[1], slot);
        detectable +=
            gb_ratio_of((gb_times){times[0], PROCESSES}, (gb_times){times[1], PROCESSES}, rules)
                .detectable /
            gates;
    }
    assert_true(fabs(simulate(stored_case, &machines[1], detectable, 1, 3 * gates).failed - 0.9) <
                0.05);
}

static void calibration_finds_what_the_noise_allows(void **state) {
    (void)state;
    double ratios[100];
    for (size_t i = 0; i < LENGTH(ratios); i++)
        ratios[i] = pair_at(&machines[1], i);
    gb_simulation simulation = {{GB_LEAST_PAIRS, 0},
                                PROCESSES,
                                {.threshold = 0.02, .pass_below = 0.1, .chance = GB_FALSE_ALARMS}};
    gb_calibration brief = gb_calibrate_ratios(&simulation, (gb_times){ratios, LENGTH(ratios)});
    simulation.allowance = 40;
    gb_calibration patient = gb_calibrate_ratios(&simulation, (gb_times){ratios, LENGTH(ratios)});
    assert_int_equal(brief.false_alarms + patient.false_alarms, 0);
    assert_true(brief.least_caught >= 1.1 && brief.least_caught <= 1.25);
    assert_true(patient.least_caught > 1.02 && patient.least_caught < brief.least_caught);
    assert_true(brief.passed < patient.passed && patient.passed == patient.trials);
    assert_true(patient.least_threshold < brief.least_threshold);
}

int main(int argc, char **argv) {
    gates = argc > 1 ? (int)strtol(argv[1], NULL, 10) : gates;
    looks = argc > 1 ? GB_MOST_PROCESSES : looks;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_look_after_every_pair_keeps_both_chances_of_error),
        cmocka_unit_test(a_clear_case_stops_early_and_an_alarm_takes_eight_pairs),
        cmocka_unit_test(identical_code_fails_at_most_one_gate_in_a_hundred),
        cmocka_unit_test(five_per_cent_in_one_case_is_caught_nine_times_in_ten),
        cmocka_unit_test(the_history_allows_for_the_spread_between_runs),
        cmocka_unit_test(the_detectable_slowdown_is_caught_about_nine_times_in_ten),
        cmocka_unit_test(calibration_finds_what_the_noise_allows),
        cmocka_unit_test(few_processes_raise_few_false_alarms_and_catch_a_large_slowdown),
        cmocka_unit_test(identical_code_passes_on_a_quiet_machine),
        cmocka_unit_test(a_slowdown_of_the_stated_amount_passes_at_most_one_gate_in_a_hundred),
        cmocka_unit_test(going_on_until_a_case_passes_decides_and_rarely_errs),
        cmocka_unit_test(the_advised_processes_mostly_decide),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
