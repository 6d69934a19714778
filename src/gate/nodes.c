#include "gate/nodes.h"

#include <math.h>
#include <stdlib.h>

#include "base/digest.h"
#include "gate/findings.h"

enum { MOST_LINES = 5 };

static const gb_column columns[] = {
    {.key = "run", .heading = "run"},
    {.key = "label", .heading = "label", .hides_if_empty = true},
    {.key = "host", .heading = "host", .hides_if_empty = true},
    {.heading = "time"},
    {.heading = "bits"},
    {.key = "summary", .heading = "verdicts"},
    {.key = "notes", .heading = "notes", .place = GB_BELOW_ROW, .hides_if_empty = true},
    {.key = "verdict"},
    {.key = "ratio"},
    {.key = "differing_digests"},
    {.key = "is_ordinary"},
    {.key = "command"},
    {0},
};

typedef struct {
    size_t index;
    gb_digest answers; /* of its statuses and promised digests */
    size_t ok, like_minded;
    double log_time;
} profile;

static gb_status read_profile(gb_stored_run run, const gb_filters *filters, profile *self) {
    json_t *rows = NULL;
    gb_status status = gb_store_fetch(run.store, GB_FETCH_MEASURED, run.id, &rows);
    gb_filter_measured(filters, rows);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        bool is_promised = gb_is_ok(row) && !gb_fetched_is(row, "promise", "tolerance");
        self->answers = gb_digest_extend(self->answers,
                                         gb_fetched_text(row, is_promised ? "digest" : "status"));
        self->ok += gb_is_ok(row);
        self->log_time += log(fmax(gb_fetched_real(row, "median_ns"), 1e-3));
    }
    json_decref(rows);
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
static gb_status find_ordinary(const gb_node_request *request, size_t *ordinary) {
    profile *profiles = gb_new(request->count, sizeof *profiles);
    gb_status status = GB_OK;
    for (size_t i = 0; i < request->count && !status; i++) {
        profiles[i].index = i;
        status = read_profile(request->runs[i], &request->rules.filters, &profiles[i]);
    }
    for (size_t i = 0; i < request->count; i++)
        for (size_t j = 0; j < request->count; j++)
            profiles[i].like_minded += gb_digest_equal(profiles[i].answers, profiles[j].answers);
    qsort(profiles, request->count, sizeof *profiles, commonest_then_fastest);
    *ordinary = profiles[(profiles[0].like_minded - 1) / 2].index;
    free(profiles);
    return status;
}

static bool has_other_bits(const gb_pair *pair) {
    const json_t *old = pair->rows[GB_BASELINE], *new = pair->rows[GB_CANDIDATE];
    return gb_is_ok(old) && new &&
           !pair->is_compiling &&gb_fetched_agree(old, new, "input_digest") &&
           !gb_fetched_is(new, "promise", "tolerance") && *gb_fetched_text(new, "digest") &&
           !gb_fetched_agree(old, new, "digest");
}

typedef struct {
    double ratio;
    int64_t differing, compared;
    char notes[4096];
} tally;

static void note_finding(tally *self, const gb_finding *finding) {
    const gb_pair *pair = finding->pair;
    char *label = gb_finding_label(finding);
    gb_append_text(self->notes, sizeof self->notes, "%s%s, %s on %s: %s %s",
                   *self->notes ? "\n" : "", gb_fetched_text(gb_pair_row(pair), "name"), label,
                   gb_fetched_text(gb_pair_row(pair), "device"),
                   has_other_bits(pair) ? "other bits" : gb_outcome_name(pair->ratio.outcome),
                   gb_percent_text(pair->ratio.ratio).text);
    free(label);
}

static void count_findings(const gb_decision *decision, tally *self) {
    double logs = 0, timed = 0;
    int lines = 0;
    for (const gb_finding *finding = decision->findings;
         finding < decision->findings + decision->count; finding++) {
        const gb_pair *pair = finding->pair;
        bool differs = has_other_bits(pair) && !finding->is_expected;
        self->differing += differs;
        self->compared += gb_is_ok(pair->rows[GB_BASELINE]) &&
                          *gb_fetched_text(pair->rows[GB_CANDIDATE], "digest");
        logs += pair->is_timed ? log(pair->ratio.ratio) : 0;
        timed += pair->is_timed;
        if ((differs || finding->standing != GB_PASSED) && lines++ < MOST_LINES)
            note_finding(self, finding);
    }
    if (lines > MOST_LINES)
        gb_append_text(self->notes, sizeof self->notes, "\nand %d more", lines - MOST_LINES);
    self->ratio = exp(logs / timed);
}

/* The remarks say why a run does not pass where no case does, and what would decide. */
static void note_remarks(const gb_decision *decision, tally *self) {
    for (size_t i = 0; i < decision->remarks.count; i++)
        gb_append_text(self->notes, sizeof self->notes, "%s%s", *self->notes ? "\n" : "",
                       ((char **)decision->remarks.items)[i]);
    if (decision->command)
        gb_append_text(self->notes, sizeof self->notes, "\nTo decide: %s", decision->command);
}

static void add_row(gb_table *table, const json_t *run, const gb_decision *decision,
                    bool is_ordinary, gb_standing *worst) {
    tally found = {0};
    count_findings(decision, &found);
    bool is_yardstick = is_ordinary && decision->standing <= GB_UNDECIDED;
    gb_standing own = found.differing ? GB_REFUSED : is_yardstick ? GB_PASSED : decision->standing;
    *worst = own > *worst ? own : *worst;
    if (own == GB_UNDECIDED || own == GB_INCOMPLETE)
        note_remarks(decision, &found);
    gb_short_text time = gb_percent_text(found.ratio);
    const gb_cell cells[] = {
        gb_integer_cell(gb_fetched_integer(run, "id")),
        gb_text_cell(gb_fetched_text(run, "label")),
        gb_text_cell(gb_fetched_text(run, "host")),
        gb_text_cell(time.text),
        gb_text_cell(found.differing  ? "differ"
                     : found.compared ? "same"
                                      : NULL),
        gb_text_cell(is_yardstick ? "the ordinary run, which the others are held to"
                                  : decision->summary),
        gb_text_cell(is_yardstick ? NULL : found.notes),
        gb_text_cell(gb_standing_name(own)),
        gb_real_cell(found.ratio, 0),
        gb_integer_cell(found.differing),
        gb_boolean_cell(is_ordinary),
        gb_text_cell(decision->command),
    };
    _Static_assert(sizeof cells / sizeof *cells + 1 == sizeof columns / sizeof *columns,
                   "a cell for each column");
    gb_table_add_row(table, cells);
}

static gb_status add_run(const gb_node_request *request, size_t ordinary, size_t index,
                         gb_table *table, gb_standing *worst) {
    const gb_stored_run runs[] = {request->runs[ordinary], request->runs[index]};
    gb_comparison_rules rules = request->rules;
    rules.other_comparisons = request->count - 2;
    gb_comparison comparison;
    json_t *rows = NULL;
    gb_status status = gb_compare(runs, &rules, &comparison);
    if (!status)
        status =
            gb_store_fetch(runs[GB_CANDIDATE].store, GB_FETCH_RUN, runs[GB_CANDIDATE].id, &rows);
    if (!status) {
        gb_decision decision = gb_decide(&comparison, request->expectations);
        if (decision.processes && index != ordinary)
            status = request->advise(request->context, &decision);
        add_row(table, json_array_get(rows, 0), &decision, index == ordinary, worst);
        gb_decision_free(&decision);
    }
    json_decref(rows);
    gb_comparison_free(&comparison);
    return status;
}

gb_status gb_compare_nodes(const gb_node_request *request, gb_table_format format, FILE *out,
                           int *exit_status) {
    size_t ordinary = 0;
    gb_status status = find_ordinary(request, &ordinary);
    gb_table table = gb_table_new("results", columns);
    gb_standing worst = GB_PASSED;
    for (size_t i = 0; i < request->count && !status; i++)
        status = add_run(request, ordinary, i, &table, &worst);
    *exit_status = gb_standing_exit_status(worst);
    if (!status)
        gb_table_print(&table, format, out);
    gb_table_free(&table);
    return status;
}
