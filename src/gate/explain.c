/* What changed between two results. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "gate/comparison.h"
#include "gate/machine_code.h"
#include "plan/plan.h"
#include "results/records.h"
#include "results/summary.h"

/* The first three are means over the repetitions. Each is NaN where nothing tells of it. */
typedef struct {
    double clock_mhz, memory_clock_mhz, throttled, max_ulps;
} conditions;

typedef struct {
    double sum, count;
} mean;

static void add_reading(mean *self, int value) {
    self->sum += value == GB_NONE ? 0 : value;
    self->count += value != GB_NONE;
}

static conditions conditions_of(const gb_measurement_record *row) {
    mean clock = {0}, memory_clock = {0}, throttled = {0};
    const gb_repetition_record *repetitions = (const gb_repetition_record *)row->repetitions->data;
    for (size_t i = 0; i < row->repetitions->len; i++) {
        add_reading(&clock, repetitions[i].clock_mhz);
        add_reading(&memory_clock, repetitions[i].memory_clock_mhz);
        add_reading(&throttled, repetitions[i].throttled);
    }
    double max_ulps = NAN;
    const gb_diff_record *diffs = (const gb_diff_record *)row->diffs->data;
    for (size_t i = 0; i < row->diffs->len; i++)
        max_ulps = fmax(max_ulps, diffs[i].max_ulps);
    return (conditions){clock.sum / clock.count, memory_clock.sum / memory_clock.count,
                        throttled.sum / throttled.count, max_ulps};
}

static void note_clock(gb_pair *pair, const char *what, double old, double new) {
    if (fabs(new / old - 1) > 0.005)
        gb_pair_note(pair, "the %s was %.0f MHz, and is %.0f MHz", what, old, new);
}

static void note_conditions(gb_pair *pair, conditions old, conditions new) {
    note_clock(pair, "clock", old.clock_mhz, new.clock_mhz);
    note_clock(pair, "memory clock", old.memory_clock_mhz, new.memory_clock_mhz);
    if (old.throttled > 0 || new.throttled > 0)
        gb_pair_note(
            pair, "throttled: %.0f%% of the baseline's repetitions, and %.0f%% of the candidate's",
            100 * fmax(old.throttled, 0), 100 * fmax(new.throttled, 0));
}

static void note_answer(gb_pair *pair, double old_ulps, double new_ulps) {
    const gb_measurement_record *old = pair->rows[GB_BASELINE], *new = pair->rows[GB_CANDIDATE];
    if (!g_str_equal(old->promise, new->promise))
        gb_pair_note(pair, "the promise was %s, and is %s", old->promise, new->promise);
    else if (!g_str_equal(new->promise, gb_promise_name(GB_TOLERANCE)) &&
             !g_str_equal(old->digest, new->digest))
        gb_pair_note(pair, "the digest of this %s variant changed from %.8s to %.8s", new->promise,
                     old->digest, new->digest);
    if (old->iterations != new->iterations)
        gb_pair_note(pair, "it took %.0f iterations, and takes %.0f", (double)old->iterations,
                     (double)new->iterations);
    /* The largest of many rounding errors varies by itself, and more so where atomics order them.
     */
    if (new_ulps > 2 * old_ulps)
        gb_pair_note(pair, "the largest numerical error grew from %.3g to %.3g ulp", old_ulps,
                     new_ulps);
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
static void note_growth(gb_pair *pair, const gb_measurement_record detailed[GB_SIDES],
                        gb_parts kind) {
    g_autoptr(GArray) old = gb_part_times(&detailed[GB_BASELINE], kind);
    g_autoptr(GArray) new = gb_part_times(&detailed[GB_CANDIDATE], kind);
    const gb_part_time *parts = (const gb_part_time *)new->data, *worst = NULL;
    double most = 0, all = 0;
    for (size_t i = 0; i < new->len; i++) {
        double growth = (double)(parts[i].median - time_of_part(old, &parts[i], i));
        all += fmax(growth, 0);
        worst = growth > most ? &parts[i] : worst;
        most = fmax(most, growth);
    }
    bool is_stage = kind != GB_EACH_ITERATION;
    if (worst && (is_stage || (new->len > 1 && most >= 0.7 * all))) {
        g_autofree char *name = is_stage ? g_strdup_printf("stage %s", worst->stage)
                                         : g_strdup_printf("iteration %d", worst->iteration);
        double now = (double)worst->median;
        gb_pair_note(pair, "%s grew most, from %s to %s", name, gb_duration_text(now - most).text,
                     gb_duration_text(now).text);
    }
}

static gb_status note_details(const gb_comparison *self, gb_pair *pair,
                              gb_measurement_record detailed[GB_SIDES]) {
    bool is_one_variant = !self->rules.against;
    bool has_grown = is_one_variant && pair->ratio.outcome == GB_SLOWER;
    unsigned lists = GB_WITH_REPETITIONS | GB_WITH_DIFFS | (has_grown ? GB_WITH_DATAPOINTS : 0);
    for (int side = 0; side < GB_SIDES; side++)
        if (gb_load_details(self->runs[side].store, &detailed[side], lists))
            return gb_failure();
    conditions old = conditions_of(&detailed[GB_BASELINE]),
               new = conditions_of(&detailed[GB_CANDIDATE]);
    note_conditions(pair, old, new);
    if (is_one_variant)
        note_answer(pair, old.max_ulps, new.max_ulps);
    if (has_grown) {
        note_growth(pair, detailed, GB_STAGE_PER_REPETITION);
        note_growth(pair, detailed, GB_EACH_ITERATION);
    }
    return GB_OK;
}

/* On a case that stayed the same, a new commit is no news, but a new shape may hide something. */
static void note_code(gb_pair *pair) {
    g_auto(GStrv) differences =
        gb_differences(pair->rows[GB_BASELINE], pair->rows[GB_CANDIDATE],
                       pair->ratio.outcome == GB_SAME ? GB_ASPECT_SHAPE : GB_ASPECTS_OF_CODE);
    for (char **each = differences; *each; each++)
        gb_pair_note(pair, "%s", *each);
    if (!pair->is_compiling && *pair->rows[GB_BASELINE]->machine_code)
        gb_compare_machine_code(pair, false);
}

static gb_status explain_pair(const gb_comparison *self, gb_pair *pair) {
    gb_outcome outcome = pair->ratio.outcome;
    for (int side = 0; side < GB_SIDES; side++) {
        if (!gb_is_ok(pair->rows[side]))
            continue;
        if ((outcome == GB_INCONCLUSIVE || outcome == GB_NEW) && !pair->times[side]->len)
            gb_pair_note(pair, "the %s was checked but not timed", gb_side_name(side));
        if (pair->rows[side]->is_unconverged)
            gb_pair_note(pair, "the %s has not converged", gb_side_name(side));
    }
    if (!pair->rows[GB_BASELINE] || !pair->rows[GB_CANDIDATE])
        return GB_OK;
    if (!self->rules.against && outcome != GB_INCOMPARABLE)
        note_code(pair);
    if (pair->is_compiling || outcome > GB_INCONCLUSIVE)
        return GB_OK;
    gb_measurement_record detailed[] = {*pair->rows[GB_BASELINE], *pair->rows[GB_CANDIDATE]};
    gb_status status = note_details(self, pair, detailed);
    gb_free_details(&detailed[GB_BASELINE]);
    gb_free_details(&detailed[GB_CANDIDATE]);
    return status;
}

gb_status gb_explain(gb_comparison *comparison) {
    for (size_t i = 0; i < comparison->pairs->len; i++)
        if (!comparison->rules.compiles_only &&
            explain_pair(comparison, (gb_pair *)comparison->pairs->data + i))
            return gb_failure();
    return GB_OK;
}
