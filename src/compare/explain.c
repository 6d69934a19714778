#include "compare/explain.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"

enum { LAUNCH_SHAPE };

static const gb_aspect aspects[] = {
    [LAUNCH_SHAPE] = {"launch shape", "launch_shape", false, true},
    {"kernel source", "kernel_digest", true, true},
    {"kernel's specialisation", "kernel_options", false, true},
    {"platform", "platform", false, false},
    {"driver", "driver", false, false},
    {"compiler", "compiler", false, false},
    {"build or setting of the driver's libraries", "stack_digest", true, true},
    {"host compiler's options", "compiler_flags", false, false},
    {"build of gpubench", "build_commit", false, false},
    {"environment", "variables", false, false},
    {"system", "system", false, false},
    {0},
};

const gb_aspect *gb_next_difference(const json_t *old, const json_t *new,
                                    const gb_aspect *previous) {
    for (const gb_aspect *aspect = previous ? previous + 1 : aspects; aspect->what; aspect++)
        if (!gb_fetched_agree(old, new, aspect->column))
            return aspect;
    return NULL;
}

static const char *or_none(const char *text) {
    return *text ? text : "none";
}

char *gb_difference_text(const json_t *old, const json_t *new, const gb_aspect *aspect) {
    if (aspect->is_digest)
        return gb_format("the %s changed", aspect->what);
    return gb_format("the %s was %.300s, and is %.300s", aspect->what,
                     or_none(gb_fetched_text(old, aspect->column)),
                     or_none(gb_fetched_text(new, aspect->column)));
}

static gb_status fetch_both(const gb_comparison *self, const gb_pair *pair, gb_fetch what,
                            json_t *rows[GB_SIDES]) {
    for (int side = 0; side < GB_SIDES; side++)
        if (gb_store_fetch(self->runs[side].store, what, gb_fetched_integer(pair->rows[side], "id"),
                           &rows[side]))
            return gb_failure();
    return GB_OK;
}

static void note_clock(gb_pair *pair, const char *what, double old, double new) {
    if (fabs(new / old - 1) > 0.005)
        gb_pair_note(pair, "the %s was %.0f MHz, and is %.0f MHz", what, old, new);
}

static void note_conditions(gb_pair *pair, const json_t *old, const json_t *new) {
    note_clock(pair, "clock", gb_fetched_real(old, "clock_mhz"), gb_fetched_real(new, "clock_mhz"));
    note_clock(pair, "memory clock", gb_fetched_real(old, "memory_clock_mhz"),
               gb_fetched_real(new, "memory_clock_mhz"));
    double throttled[] = {gb_fetched_real(old, "throttled"), gb_fetched_real(new, "throttled")};
    if (throttled[GB_BASELINE] > 0 || throttled[GB_CANDIDATE] > 0)
        gb_pair_note(
            pair, "throttled: %.0f%% of the baseline's repetitions, and %.0f%% of the candidate's",
            100 * fmax(throttled[GB_BASELINE], 0), 100 * fmax(throttled[GB_CANDIDATE], 0));
}

/* The largest of many rounding errors varies by itself, and more so where atomics order them. */
static void note_error(gb_pair *pair, const json_t *old, const json_t *new) {
    double before = gb_fetched_real(old, "max_ulps"), after = gb_fetched_real(new, "max_ulps");
    if (after > 2 * before)
        gb_pair_note(pair, "the largest numerical error grew from %.3g to %.3g ulp", before, after);
}

static double time_of_part(const json_t *parts, const json_t *wanted, size_t likely) {
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, (likely + i) % json_array_size(parts));
        if (gb_fetched_agree(part, wanted, "part"))
            return gb_fetched_real(part, "median_ns");
    }
    return 0;
}

/* Names the part that grew most, if it is at least this share of all growth. */
static gb_status note_growth(const gb_comparison *self, gb_pair *pair, gb_fetch what,
                             double least_share) {
    json_t *parts[GB_SIDES] = {0};
    gb_status status = fetch_both(self, pair, what, parts);
    const json_t *worst = NULL;
    double most = 0, all = 0;
    for (size_t i = 0; i < json_array_size(parts[GB_CANDIDATE]); i++) {
        const json_t *part = json_array_get(parts[GB_CANDIDATE], i);
        double growth =
            gb_fetched_real(part, "median_ns") - time_of_part(parts[GB_BASELINE], part, i);
        all += fmax(growth, 0);
        worst = growth > most ? part : worst;
        most = fmax(most, growth);
    }
    double now = gb_fetched_real(worst, "median_ns");
    if (worst && most >= least_share * all &&
        (least_share == 0 || json_array_size(parts[GB_CANDIDATE]) > 1))
        gb_pair_note(pair, "%s grew most, from %s to %s", gb_fetched_text(worst, "part"),
                     gb_duration_text(now - most).text, gb_duration_text(now).text);
    json_decref(parts[GB_BASELINE]);
    json_decref(parts[GB_CANDIDATE]);
    return status;
}

/* On a case that stayed the same, a new commit is no news, but a new shape may hide something. */
static void note_code(gb_pair *pair) {
    const json_t *old = pair->rows[GB_BASELINE], *new = pair->rows[GB_CANDIDATE];
    for (const gb_aspect *aspect = NULL; (aspect = gb_next_difference(old, new, aspect));) {
        if (pair->ratio.outcome == GB_SAME && aspect != &aspects[LAUNCH_SHAPE])
            continue;
        char *text = gb_difference_text(old, new, aspect);
        gb_pair_note(pair, "%s", text);
        free(text);
    }
}

static void note_answer(gb_pair *pair) {
    const json_t *old = pair->rows[GB_BASELINE], *new = pair->rows[GB_CANDIDATE];
    if (!gb_fetched_agree(old, new, "promise"))
        gb_pair_note(pair, "the promise was %s, and is %s", gb_fetched_text(old, "promise"),
                     gb_fetched_text(new, "promise"));
    else if (!gb_fetched_is(new, "promise", "tolerance") && !gb_fetched_agree(old, new, "digest"))
        gb_pair_note(pair, "the digest of this %s variant changed from %.8s to %.8s",
                     gb_fetched_text(new, "promise"), gb_fetched_text(old, "digest"),
                     gb_fetched_text(new, "digest"));
    if (!gb_fetched_agree(old, new, "iterations"))
        gb_pair_note(pair, "it took %.0f iterations, and takes %.0f",
                     gb_fetched_real(old, "iterations"), gb_fetched_real(new, "iterations"));
}

static gb_status explain_pair(const gb_comparison *self, gb_pair *pair) {
    gb_outcome outcome = pair->ratio.outcome;
    bool is_one_variant = !self->rules.against;
    for (int side = 0; side < GB_SIDES; side++)
        if ((outcome == GB_INCONCLUSIVE || outcome == GB_NEW) && gb_is_ok(pair->rows[side]) &&
            !pair->times[side].count)
            gb_pair_note(pair, "the %s was checked but not timed", gb_side_name(side));
    if (!pair->rows[GB_BASELINE] || !pair->rows[GB_CANDIDATE])
        return GB_OK;
    if (is_one_variant && outcome != GB_INCOMPARABLE)
        note_code(pair);
    if (pair->is_compiling || outcome > GB_INCONCLUSIVE)
        return GB_OK;
    json_t *conditions[GB_SIDES] = {0};
    gb_status status = fetch_both(self, pair, GB_FETCH_CONDITIONS, conditions);
    const json_t *old = json_array_get(conditions[GB_BASELINE], 0),
                 *new = json_array_get(conditions[GB_CANDIDATE], 0);
    note_conditions(pair, old, new);
    if (is_one_variant) {
        note_answer(pair);
        note_error(pair, old, new);
    }
    json_decref(conditions[GB_BASELINE]);
    json_decref(conditions[GB_CANDIDATE]);
    if (status || !is_one_variant || outcome != GB_SLOWER)
        return status;
    return note_growth(self, pair, GB_FETCH_STAGES, 0)
               ? gb_failure()
               : note_growth(self, pair, GB_FETCH_ITERATIONS, 0.7);
}

gb_status gb_explain(gb_comparison *comparison) {
    for (size_t i = 0; i < comparison->pairs.count; i++)
        if (explain_pair(comparison, (gb_pair *)comparison->pairs.items + i))
            return gb_failure();
    return GB_OK;
}
