/* The reference takes one step from the variant's own state, or its whole run if the variant has
 * none. The metric of its outputs is then compared with that of the same outputs, but with the
 * variant's in place of those that it gives. */
#include "measure/trial.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "measure/cases.h"
#include "plan/kernel_section.h"

/* A reference's functions have no context. */
static struct {
    const gb_trial *trial;
    const gb_addition *addition;
    gb_outline whole;
    int places[GB_MAX_OUTPUTS];

    gb_outputs right; /* all of the reference's, after so many iterations on that input */
    gb_digest input;
    int iterations;
    double expected;

    bool is_observed; /* after each iteration, which is the cheaper way */
    double latest, worst_error;
} self;

static bool has_state(void) {
    bool has = false;
    for (const gb_output *output = self.trial->outline.outputs; output->name; output++)
        has |= output->is_state;
    return has;
}

static bool find_metric(const gb_metric *metrics, double *value) {
    for (const gb_metric *each = metrics; each < metrics + GB_MAX_METRICS && *each->name; each++)
        if (g_str_equal(each->name, self.addition->metric))
            return *value = each->value, true;
    return false;
}

/* Of the reference's outputs, with those of the variant that have data. */
static gb_outputs overlay(const gb_array *given) {
    gb_outputs view = self.right;
    for (int i = 0; i < self.trial->got.count; i++)
        if (given[i].data)
            view.arrays[self.places[i]] = given[i];
    return view;
}

static gb_status take_metric(const gb_case *problem, gb_outputs outputs, double *value) {
    const gb_reference *reference = self.addition->algorithm->reference;
    gb_metric observed[GB_MAX_METRICS] = {0}, final[GB_MAX_METRICS] = {0};
    if (reference->observe && has_state())
        reference->observe(problem, outputs.arrays, observed);
    if ((self.is_observed = find_metric(observed, value)))
        return GB_OK;
    if (reference->measure && reference->measure(problem, outputs.arrays, final))
        return gb_failure();
    return find_metric(final, value)
               ? GB_OK
               : gb_fail(GB_BAD_INPUT, "this case of %s has no metric %s",
                         self.addition->algorithm->name, self.addition->metric);
}

static gb_status find_right(const gb_case *problem, const gb_array *state) {
    const gb_reference *reference = self.addition->algorithm->reference;
    if (has_state())
        reference->start(problem, self.right.arrays);
    for (int i = 0; i < self.trial->got.count; i++)
        if (self.trial->outline.outputs[i].is_state)
            gb_array_pack(&state[i], self.right.arrays[self.places[i]].data);
    return (has_state() ? reference->step(problem, self.right.arrays)
                        : gb_run_reference(reference, problem, &self.whole, &self.right, NULL))
               ? gb_failure()
               : take_metric(problem, self.right, &self.expected);
}

static gb_status find_error(const gb_case *problem, const gb_review *review, double *error) {
    if (take_metric(problem, overlay(review->got), &self.latest))
        return gb_failure();
    *error = self.latest == self.expected ? 0 : fabs(self.latest / self.expected - 1);
    return GB_OK;
}

/* The metric has decided, so each finite element passes, and the diffs show how far off it is. */
static void accept_elements(gb_array *expected, const gb_review *review) {
    for (int i = 0; i < self.trial->got.count; i++) {
        const gb_array *got = &review->got[i], *right = &self.right.arrays[self.places[i]];
        if (got->data)
            gb_array_pack(review->allowed[i] ? right : got, expected[i].data);
        for (int64_t j = 0; review->allowed[i] && j < gb_elements(got); j++)
            review->allowed[i][j] = fabs(gb_array_at(got, j / got->cols, j % got->cols) -
                                         gb_array_at(right, j / got->cols, j % got->cols));
    }
}

/* Repetitions whose bits vary mostly pass on an earlier one's step, which spares the reference. */
static gb_status follow(const gb_case *problem, gb_array *outputs, gb_review *review) {
    gb_digest input = gb_digest_inputs((gb_digest){""}, problem->inputs);
    int iterations = gb_iterations_done(self.trial->state);
    double rtol = self.addition->rtol, error = NAN;
    if (iterations == self.iterations && gb_digest_equal(input, self.input) &&
        find_error(problem, review, &error))
        return gb_failure();
    if (!(error <= rtol) && (find_right(problem, outputs) || find_error(problem, review, &error)))
        return gb_failure();
    self.input = input;
    self.iterations = iterations;
    self.worst_error = fmax(self.worst_error, error);
    if (!(error <= rtol))
        gb_append_text(
            review->objection, sizeof review->objection,
            "%s is %s, and not within %g%% of the reference's %.6g", self.addition->metric,
            isfinite(self.latest) ? gb_format_short("%.6g", self.latest).text : "no number",
            100 * rtol, self.expected);
    accept_elements(outputs, review);
    return GB_OK;
}

static void start(const gb_case *problem, gb_array *outputs) {
    gb_outputs view = overlay(outputs);
    if (!has_state())
        return;
    self.addition->algorithm->reference->start(problem, view.arrays);
}

static void observe(const gb_case *problem, const gb_array *outputs, gb_metric *metrics) {
    (void)problem, (void)outputs;
    if (!self.is_observed)
        return;
    gb_copy_text(metrics->name, sizeof metrics->name, self.addition->metric);
    metrics->value = self.latest;
}

/* The other metrics would be of outputs that the variant does not give. */
static gb_status measure(const gb_case *problem, const gb_array *outputs, gb_metric *metrics) {
    const gb_reference *reference = self.addition->algorithm->reference;
    gb_metric all[GB_MAX_METRICS] = {0};
    if (reference->measure && reference->measure(problem, overlay(outputs).arrays, all))
        return gb_failure();
    if (find_metric(all, &metrics->value))
        gb_copy_text(metrics->name, sizeof metrics->name, self.addition->metric);
    if (self.trial->job->process == 0)
        gb_send_note("%s off by %.2g%%, within %g%%", self.addition->metric, 100 * self.worst_error,
                     100 * self.addition->rtol);
    return GB_OK;
}

gb_status gb_judge_by_metric(gb_trial *trial) {
    static const gb_reference following = {
        .start = start, .follow = follow, .observe = observe, .measure = measure};
    const gb_description *description = gb_description_of(&trial->job->settings);
    if (!description || !description->addition.metric)
        return GB_OK;
    self.trial = trial;
    self.addition = &description->addition;
    self.whole = trial->outline;
    trial->reference = &following;
    return gb_outputs_new(&self.whole, &self.right)
               ? gb_failure()
               : gb_outline_addition(self.addition, &trial->job->problem.params, &trial->outline,
                                     self.places);
}

void gb_end_judging(void) {
    gb_outputs_free(&self.right);
    memset(&self, 0, sizeof self);
}
