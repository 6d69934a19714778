/* Many runs of one selection, such as one on each node, held to the most ordinary of them. */
#include <math.h>
#include <stdlib.h>

#include "base/digest.h"
#include "format/format.h"
#include "gate/gate.h"

enum { MOST_LINES = 5 };

typedef struct {
    gb_stored_run run;
    gb_digest answers; /* of its statuses and promised digests */
    size_t ok, like_minded;
    double log_time;
} profile;

static bool promises_bits(const gb_measurement_record *row) {
    return !g_str_equal(row->promise, gb_promise_names[GB_TOLERANCE]);
}

static gb_status read_profile(const gb_selector *selector, profile *self) {
    g_autoptr(GArray) rows = NULL;
    gb_status status = gb_load_stored(self->run, &rows);
    gb_keep_selected(selector, rows);
    GB_EACH_RESULT (row, rows) {
        self->answers = gb_digest_extend(self->answers, gb_is_ok(row) && promises_bits(row)
                                                            ? row->digest
                                                            : gb_result_name(row->result));
        self->ok += gb_is_ok(row);
        self->log_time += log(fmax(row->median, 1e-3));
    }
    return status;
}

static int commonest_then_fastest(const void *first, const void *second) {
    const profile *a = first, *b = second;
    if (a->ok != b->ok)
        return a->ok > b->ok ? -1 : 1;
    if (a->like_minded != b->like_minded)
        return a->like_minded > b->like_minded ? -1 : 1;
    return (a->log_time > b->log_time) - (a->log_time < b->log_time);
}

/* Of the runs with the most results that are ok, and then the commonest answers, the one whose
 * speed is in the middle. */
static gb_status find_ordinary(const gb_selector *selector, const gb_stored_run *runs, size_t count,
                               gb_stored_run *ordinary) {
    g_autofree profile *profiles = gb_new(count, sizeof *profiles);
    GB_EACH (each, profiles, count) {
        each->run = *runs++;
        if (read_profile(selector, each))
            return gb_failure();
    }
    GB_EACH (each, profiles, count)
        GB_EACH (other, profiles, count)
            each->like_minded += gb_digest_equal(each->answers, other->answers);
    qsort(profiles, count, sizeof *profiles, commonest_then_fastest);
    *ordinary = profiles[(profiles[0].like_minded - 1) / 2].run;
    return GB_OK;
}

static bool has_other_bits(const gb_pair *pair) {
    const gb_measurement_record *old = pair->old, *new = pair->new;
    return gb_is_ok(old) && new &&
           !pair->is_compiling &&g_str_equal(old->problem.input_digest,
                                             new->problem.input_digest) &&
           promises_bits(new) && *new->digest && !g_str_equal(old->digest, new->digest);
}

/* The remarks say why a run does not pass where no case does, and what would decide. */
static const char *notes_on(const gb_comparison *decided, bool has_remarks) {
    const char *notes = "";
    int lines = 0;
    GB_EACH_PAIR (pair, decided)
        if (((has_other_bits(pair) && !pair->is_expected) || pair->standing != GB_PASSED) &&
            lines++ < MOST_LINES)
            notes = gb_join(notes, "\n",
                            gb_intern("%s, %s on %s: %s %s", pair->row->problem.name,
                                      gb_pair_label(pair), pair->row->device->id,
                                      has_other_bits(pair) ? "other bits"
                                                           : gb_outcome_name(pair->ratio.outcome),
                                      gb_percent_text(pair->ratio.ratio).text));
    if (lines > MOST_LINES)
        notes = gb_intern("%s\nand %d more", notes, lines - MOST_LINES);
    for (size_t i = 0; has_remarks && i < decided->remarks->len; i++)
        notes = gb_join(notes, "\n", decided->remarks->pdata[i]);
    return has_remarks && decided->command ? gb_join(notes, "\nTo decide: ", decided->command)
                                           : notes;
}

static gb_standing add_row(gb_table *table, const gb_comparison *decided, bool is_ordinary) {
    const gb_run_record *run = &decided->records[GB_CANDIDATE];
    int64_t differing = 0, compared = 0;
    double logs = 0, timed = 0;
    GB_EACH_PAIR (pair, decided) {
        differing += has_other_bits(pair) && !pair->is_expected;
        compared += gb_is_ok(pair->old) && pair->new && * pair->new->digest;
        logs += pair->is_timed ? log(pair->ratio.ratio) : 0;
        timed += pair->is_timed;
    }
    bool is_yardstick = is_ordinary && decided->standing <= GB_UNDECIDED;
    gb_standing own = differing ? GB_REFUSED : is_yardstick ? GB_PASSED : decided->standing;
    const char *summary =
        is_yardstick ? "the ordinary run, which the others are held to" : decided->summary;
    const char *notes =
        is_yardstick ? "" : notes_on(decided, own == GB_UNDECIDED || own == GB_INCOMPLETE);
    GB_ADD_ROW(table, {"run", "run", .cell = gb_integer_cell(run->id)},
               {"label", "label", gb_text_cell(run->label), .hides_if_empty = true},
               {"host", "host", gb_text_cell(run->host), .hides_if_empty = true},
               GB_SHOWN("time", gb_text_cell(gb_percent_text(exp(logs / timed)).text)),
               GB_SHOWN("bits", gb_text_cell(differing  ? "differ"
                                             : compared ? "same"
                                                        : NULL)),
               {"summary", "verdicts", .cell = gb_text_cell(summary)},
               {"notes", "notes", gb_text_cell(notes), .place = GB_BELOW_ROW},
               {"verdict", .cell = gb_text_cell(gb_standing_names[own])},
               {"ratio", .cell = gb_real_cell(exp(logs / timed), 0)},
               {"differing_digests", .cell = gb_integer_cell(differing)},
               {"is_ordinary", .cell = gb_boolean_cell(is_ordinary)},
               {"command", .cell = gb_text_cell(decided->command)});
    return own;
}

/* Measuring both on this host would say nothing about the nodes that they came from. */
static void advise(const gb_gate_request *request, gb_comparison *decided) {
    if (g_str_equal(decided->records[GB_BASELINE].host, decided->records[GB_CANDIDATE].host))
        gb_add_commands(request, decided, NULL);
    else
        GB_REMARK(decided, "Run each on its own node again, with --processes %zu.",
                  decided->processes);
}

gb_status gb_compare_nodes(const gb_gate_request *request, const char *const *names, size_t count,
                           gb_table_format format, int *exit_status) {
    g_auto(GStrv) expectations = NULL;
    if (gb_read_expectations(request->expect_path, &expectations))
        return gb_failure();
    g_autoptr(GArray) opened = GB_OWNING_ARRAY_OF(gb_stored_run, (GDestroyNotify)gb_close_run);
    GB_EACH (name, names, count)
        if (gb_store_open_run(request->run.database, *name, gb_append(opened, NULL)))
            return gb_failure();
    const gb_stored_run *runs = (gb_stored_run *)opened->data;
    gb_comparison_rules rules = request->rules;
    rules.other_comparisons = count - 2;
    gb_stored_run ordinary = {0};
    if (gb_check_selector_on_runs(&rules.selector, runs, count) ||
        find_ordinary(&rules.selector, runs, count, &ordinary))
        return gb_failure();
    g_auto(gb_table) table = {.name = "results"};
    gb_standing worst = GB_PASSED;
    GB_EACH (run, runs, count) {
        g_auto(gb_comparison) comparison = {0};
        if (gb_compare(ordinary, *run, &rules, &comparison))
            return gb_failure();
        gb_decide(&comparison, expectations);
        if (comparison.processes && run->store != ordinary.store)
            advise(request, &comparison);
        gb_standing own = add_row(&table, &comparison, run->store == ordinary.store);
        worst = MAX(worst, own);
    }
    *exit_status = gb_standing_exit_status(worst);
    gb_table_print(&table, format, stdout);
    return GB_OK;
}
