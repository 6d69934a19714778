/* Many runs of one selection, such as one on each node, held to the most ordinary of them. */
#include <math.h>
#include <stdlib.h>

#include "base/digest.h"
#include "gate/gate.h"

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
    const gb_gate_request *request;
    gb_stored_run *runs;
    size_t count, ordinary;
    GPtrArray *expectations;
    gb_table table;
    gb_standing worst;
} nodes;

typedef struct {
    size_t index;
    gb_digest answers; /* of its statuses and promised digests */
    size_t ok, like_minded;
    double log_time;
} profile;

static gb_status read_profile(gb_stored_run run, const gb_selector *selector, profile *self) {
    g_autoptr(GArray) rows = NULL;
    gb_status status = gb_load_stored(run, &rows);
    gb_keep_selected(selector, rows);
    GB_EACH_IN (const gb_measurement_record, row, rows) {
        bool is_promised =
            gb_is_ok(row) && !g_str_equal(row->promise, gb_promise_name(GB_TOLERANCE));
        self->answers = gb_digest_extend(self->answers,
                                         is_promised ? row->digest : gb_result_name(row->result));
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
static gb_status find_ordinary(nodes *self) {
    g_autofree profile *profiles = gb_new(self->count, sizeof *profiles);
    for (size_t i = 0; i < self->count; i++) {
        profiles[i].index = i;
        if (read_profile(self->runs[i], &self->request->rules.selector, &profiles[i]))
            return gb_failure();
    }
    for (size_t i = 0; i < self->count; i++)
        for (size_t j = 0; j < self->count; j++)
            profiles[i].like_minded += gb_digest_equal(profiles[i].answers, profiles[j].answers);
    qsort(profiles, self->count, sizeof *profiles, commonest_then_fastest);
    self->ordinary = profiles[(profiles[0].like_minded - 1) / 2].index;
    return GB_OK;
}

static bool has_other_bits(const gb_pair *pair) {
    const gb_measurement_record *old = pair->rows[GB_BASELINE], *new = pair->rows[GB_CANDIDATE];
    return gb_is_ok(old) && new &&
           !pair->is_compiling &&g_str_equal(old->problem.input_digest,
                                             new->problem.input_digest) &&
           !g_str_equal(new->promise, gb_promise_name(GB_TOLERANCE)) && *new->digest &&
           !g_str_equal(old->digest, new->digest);
}

typedef struct {
    double ratio;
    int64_t differing, compared;
    char notes[4096];
} tally;

static void note_finding(tally *self, const gb_finding *finding) {
    const gb_pair *pair = finding->pair;
    g_autofree char *label = gb_finding_label(finding);
    gb_append_text(self->notes, sizeof self->notes, "%s%s, %s on %s: %s %s",
                   *self->notes ? "\n" : "", gb_pair_row(pair)->problem.name, label,
                   gb_pair_row(pair)->device->id,
                   has_other_bits(pair) ? "other bits" : gb_outcome_name(pair->ratio.outcome),
                   gb_percent_text(pair->ratio.ratio).text);
}

static void count_findings(const gb_decision *decision, tally *self) {
    double logs = 0, timed = 0;
    int lines = 0;
    for (const gb_finding *finding = decision->findings;
         finding < decision->findings + decision->count; finding++) {
        const gb_pair *pair = finding->pair;
        bool differs = has_other_bits(pair) && !finding->is_expected;
        self->differing += differs;
        self->compared += gb_is_ok(pair->rows[GB_BASELINE]) && pair->rows[GB_CANDIDATE] &&
                          *pair->rows[GB_CANDIDATE]->digest;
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
    for (size_t i = 0; i < decision->remarks->len; i++)
        gb_append_text(self->notes, sizeof self->notes, "%s%s", *self->notes ? "\n" : "",
                       (char *)decision->remarks->pdata[i]);
    if (decision->command)
        gb_append_text(self->notes, sizeof self->notes, "\nTo decide: %s", decision->command);
}

static void add_row(nodes *self, const gb_decision *decision, bool is_ordinary) {
    const gb_run_record *run = &decision->comparison->records[GB_CANDIDATE];
    tally found = {0};
    count_findings(decision, &found);
    bool is_yardstick = is_ordinary && decision->standing <= GB_UNDECIDED;
    gb_standing own = found.differing ? GB_REFUSED : is_yardstick ? GB_PASSED : decision->standing;
    self->worst = MAX(self->worst, own);
    if (own == GB_UNDECIDED || own == GB_INCOMPLETE)
        note_remarks(decision, &found);
    gb_short_text time = gb_percent_text(found.ratio);
    const gb_cell cells[] = {
        gb_integer_cell(run->id),
        gb_text_cell(run->label),
        gb_text_cell(run->host),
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
    gb_table_add_row(&self->table, cells);
}

/* Measuring both on this host would say nothing about the nodes that they came from. */
static gb_status advise(const nodes *self, gb_decision *decision) {
    const gb_run_record *runs = decision->comparison->records;
    if (g_str_equal(runs[GB_BASELINE].host, runs[GB_CANDIDATE].host))
        return gb_advise_stored_retry(self->request, decision);
    gb_remark(decision, "Run each on its own node again, with --processes %zu.",
              decision->processes);
    return GB_OK;
}

static gb_status add_run(nodes *self, size_t index) {
    const gb_stored_run runs[] = {self->runs[self->ordinary], self->runs[index]};
    gb_comparison_rules rules = self->request->rules;
    rules.other_comparisons = self->count - 2;
    gb_comparison comparison;
    gb_status status = gb_compare(runs, &rules, &comparison);
    if (!status) {
        gb_decision decision = gb_decide(&comparison, self->expectations);
        if (decision.processes && index != self->ordinary)
            status = advise(self, &decision);
        add_row(self, &decision, index == self->ordinary);
        gb_decision_free(&decision);
    }
    gb_comparison_free(&comparison);
    return status;
}

static gb_status fill_table(nodes *self, const char *const *names) {
    const gb_gate_request *request = self->request;
    for (size_t i = 0; i < self->count; i++)
        if (gb_store_open_run(request->database, names[i], &self->runs[i].store, &self->runs[i].id))
            return gb_failure();
    if (gb_check_selector_on_runs(&request->rules.selector, self->runs, self->count) ||
        find_ordinary(self))
        return gb_failure();
    for (size_t i = 0; i < self->count; i++)
        if (add_run(self, i))
            return gb_failure();
    return GB_OK;
}

gb_status gb_compare_nodes(const gb_gate_request *request, const char *const *names, size_t count,
                           gb_table_format format, int *exit_status) {
    g_autoptr(GPtrArray) expectations = NULL;
    if (gb_read_expectations(request->expect_path, &expectations))
        return gb_failure();
    g_autofree gb_stored_run *runs = gb_new(count, sizeof *runs);
    nodes self = {request, runs, count, .expectations = expectations,
                  .table = gb_table_new("results", columns)};
    gb_status status = fill_table(&self, names);
    *exit_status = gb_standing_exit_status(self.worst);
    if (!status)
        gb_table_print(&self.table, format, stdout);
    gb_table_free(&self.table);
    for (size_t i = 0; i < count; i++)
        gb_store_close(runs[i].store);
    return status;
}
