/* What changed between two results. */
#include <math.h>

#include "gate/comparison.h"
#include "plan/plan.h"

/* Over the repetitions that have it; NaN without any. */
#define MEAN_OF(row, member) mean_of(row, offsetof(gb_repetition_record, member))

static double mean_of(const gb_measurement_record *row, size_t offset) {
    double sum = 0, count = 0;
    GB_EACH_IN (const gb_repetition_record, repetition, row->repetitions) {
        int value = G_STRUCT_MEMBER(const int, repetition, offset);
        sum += value == GB_NONE ? 0 : value;
        count += value != GB_NONE;
    }
    return sum / count;
}

static double throttled_percent(const gb_measurement_record *row) {
    double count = 0;
    GB_EACH_IN (const gb_repetition_record, repetition, row->repetitions)
        count += repetition->throttled;
    return 100 * count / MAX(row->repetitions->len, 1);
}

static double largest_ulps(const gb_measurement_record *row) {
    double largest = NAN;
    GB_EACH_IN (const gb_diff_record, diff, row->diffs)
        largest = fmax(largest, diff->max_ulps);
    return largest;
}

static void note_clock(gb_pair *pair, const char *what, double old, double new) {
    if (fabs(new / old - 1) > 0.005)
        GB_ANNOTATE(pair, "the %s was %.0f MHz, and is %.0f MHz", what, old, new);
}

static void note_conditions(gb_pair *pair) {
    note_clock(pair, "clock", MEAN_OF(pair->old, clock_mhz), MEAN_OF(pair->new, clock_mhz));
    note_clock(pair, "memory clock", MEAN_OF(pair->old, memory_clock_mhz),
               MEAN_OF(pair->new, memory_clock_mhz));
    if (throttled_percent(pair->old) + throttled_percent(pair->new) > 0)
        GB_ANNOTATE(
            pair, "throttled: %.0f%% of the baseline's repetitions, and %.0f%% of the candidate's",
            throttled_percent(pair->old), throttled_percent(pair->new));
}

static void note_answer(gb_pair *pair) {
    const gb_measurement_record *old = pair->old, *new = pair->new;
    if (!g_str_equal(old->promise, new->promise))
        GB_ANNOTATE(pair, "the promise was %s, and is %s", old->promise, new->promise);
    else if (!g_str_equal(new->promise, gb_promise_names[GB_TOLERANCE]) &&
             !g_str_equal(old->digest, new->digest))
        GB_ANNOTATE(pair, "the digest of this %s variant changed from %.8s to %.8s", new->promise,
                    old->digest, new->digest);
    if (old->iterations != new->iterations)
        GB_ANNOTATE(pair, "it took %.0f iterations, and takes %.0f", (double)old->iterations,
                    (double)new->iterations);
    /* The largest of many rounding errors varies by itself, and more so where atomics order them.
     */
    if (largest_ulps(new) > 2 * largest_ulps(old))
        GB_ANNOTATE(pair, "the largest numerical error grew from %.3g to %.3g ulp",
                    largest_ulps(old), largest_ulps(new));
}

/* The search starts at its likely place. */
static int64_t time_of_part(const GArray *parts, const gb_part_time *wanted, size_t likely) {
    for (size_t i = 0; i < parts->len; i++) {
        const gb_part_time *part = (gb_part_time *)parts->data + (likely + i) % parts->len;
        if (part->iteration == wanted->iteration && g_str_equal(part->stage, wanted->stage))
            return part->median;
    }
    return 0;
}

/* Names the stage that grew most, or the iteration that alone has most of the growth. */
static void note_growth(gb_pair *pair, gb_parts kind) {
    g_autoptr(GArray) old = gb_part_times(pair->old, kind), new = gb_part_times(pair->new, kind);
    const gb_part_time *parts = (const gb_part_time *)new->data, *worst = NULL;
    double most = 0, all = 0;
    for (size_t i = 0; i < new->len; i++) {
        double growth = (double)(parts[i].median - time_of_part(old, &parts[i], i));
        all += fmax(growth, 0);
        worst = growth > most ? &parts[i] : worst;
        most = fmax(most, growth);
    }
    bool is_stage = kind != GB_EACH_ITERATION;
    if (worst && (is_stage || (new->len > 1 && most >= 0.7 * all)))
        GB_ANNOTATE(pair, "%s grew most, from %s to %s",
                    is_stage ? gb_intern("stage %s", worst->stage)
                             : gb_intern("iteration %d", worst->iteration),
                    gb_duration_text((double)worst->median - most).text,
                    gb_duration_text((double)worst->median).text);
}

static gb_status note_details(const gb_comparison *self, gb_pair *pair) {
    bool has_grown = !self->rules.against && pair->ratio.outcome == GB_SLOWER;
    unsigned lists = GB_WITH_REPETITIONS | GB_WITH_DIFFS | (has_grown ? GB_WITH_DATAPOINTS : 0);
    for (int side = 0; side < GB_SIDES; side++)
        if (gb_load_details(self->runs[side].store, (gb_measurement_record *)gb_row_of(pair, side),
                            lists))
            return gb_failure();
    note_conditions(pair);
    if (!self->rules.against)
        note_answer(pair);
    if (has_grown) {
        note_growth(pair, GB_STAGE_PER_REPETITION);
        note_growth(pair, GB_EACH_ITERATION);
    }
    return GB_OK;
}

/* On a case that stayed the same, a new commit is no news, but a new shape may hide something. */
static void note_code(gb_pair *pair) {
    g_auto(GStrv) differences =
        gb_differences(pair->old, pair->new,
                       pair->ratio.outcome == GB_SAME ? GB_ASPECT_SHAPE : GB_ASPECTS_OF_CODE);
    for (char **each = differences; *each; each++)
        GB_ANNOTATE(pair, "%s", *each);
    if (!pair->is_compiling && *pair->old->machine_code)
        gb_compare_machine_code(pair, false);
}

static gb_status explain_pair(const gb_comparison *self, gb_pair *pair) {
    gb_outcome outcome = pair->ratio.outcome;
    for (int side = 0; side < GB_SIDES; side++) {
        if (!gb_is_ok(gb_row_of(pair, side)))
            continue;
        if ((outcome == GB_INCONCLUSIVE || outcome == GB_NEW) && !pair->times[side].count)
            GB_ANNOTATE(pair, "the %s was checked but not timed", gb_side_names[side]);
        if (gb_row_of(pair, side)->is_unconverged)
            GB_ANNOTATE(pair, "the %s has not converged", gb_side_names[side]);
    }
    if (gb_is_ok(pair->new) && *pair->new->message && !pair->is_compiling)
        GB_ANNOTATE(pair, "%s", pair->new->message);
    if (!pair->old || !pair->new)
        return GB_OK;
    if (!self->rules.against && outcome != GB_INCOMPARABLE)
        note_code(pair);
    if (pair->is_compiling || outcome > GB_INCONCLUSIVE)
        return GB_OK;
    gb_status status = note_details(self, pair);
    gb_free_details((gb_measurement_record *)pair->old);
    gb_free_details((gb_measurement_record *)pair->new);
    return status;
}

gb_status gb_explain(gb_comparison *comparison) {
    GB_EACH_PAIR (pair, comparison)
        if (!pair->is_unrun && explain_pair(comparison, pair))
            return gb_failure();
    return GB_OK;
}
