#include "gate/decision.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "gate/expect.h"

const char *gb_standing_name(gb_standing standing) {
    static const char *const names[] = {[GB_PASSED] = "passed",
                                        [GB_UNDECIDED] = "undecided",
                                        [GB_INCOMPLETE] = "incomplete",
                                        [GB_REFUSED] = "failed"};
    return names[standing];
}

static const gb_outcome worst_first[] = {GB_WRONG,        GB_SLOWER, GB_MISSING, GB_INCOMPARABLE,
                                         GB_INCONCLUSIVE, GB_FASTER, GB_NEW,     GB_SAME};

static void remark(gb_decision *self, char *sentence) {
    gb_list_add(&self->remarks, &sentence);
}

static gb_standing standing_of(const gb_pair *pair, bool has_common_cases) {
    switch (pair->ratio.outcome) {
    case GB_WRONG:
    case GB_SLOWER:
        return GB_REFUSED;
    case GB_MISSING:
        return has_common_cases && gb_is_ok(pair->rows[GB_BASELINE]) ? GB_REFUSED : GB_INCOMPLETE;
    case GB_INCOMPARABLE:
        return GB_INCOMPLETE;
    case GB_INCONCLUSIVE:
        return GB_UNDECIDED;
    default:
        return GB_PASSED;
    }
}

/* An inconclusive case has neither failed nor passed, and its compile time is not the case. */
static void apply_expectation(gb_decision *self, const char *pattern) {
    bool is_used = false;
    for (gb_finding *finding = self->findings; finding < self->findings + self->count; finding++) {
        if (!gb_is_expected_by(pattern, gb_pair_row(finding->pair)))
            continue;
        is_used = true;
        bool passes = standing_of(finding->pair, true) == GB_PASSED;
        if (!passes && !gb_excuses(pattern, finding->pair->ratio.outcome))
            continue;
        finding->is_expected = !passes;
        finding->passes_unexpectedly = passes && !finding->pair->is_compiling;
        finding->standing = GB_PASSED;
    }
    if (!is_used)
        remark(self, gb_format("The expected failure \"%s\" matches no case.", pattern));
}

static void remark_on_sensitivity(gb_decision *self) {
    size_t single = 0;
    for (size_t i = 0; i < self->count; i++) {
        const gb_pair *pair = self->findings[i].pair;
        single += pair->is_timed && isnan(pair->ratio.detectable);
        self->detectable = fmax(self->detectable, pair->ratio.detectable);
    }
    if (single)
        remark(self, gb_format("One process a side proves nothing, so %zu of the cases cannot be "
                               "decided: run both with --processes 10.",
                               single));
    if (self->detectable > 1000)
        remark(self,
               gb_format("These processes are too few to show a slowdown of any likely size."));
    else if (!isnan(self->detectable))
        remark(self, gb_format("The smallest slowdown that these data would catch 9 times in 10 is "
                               "%.1f%%, in the noisiest case.",
                               100 * (self->detectable - 1)));
}

static void remark_on_history(gb_decision *self) {
    size_t widened = 0, without = 0;
    for (size_t i = 0; i < self->count && !self->comparison->rules.are_interleaved; i++) {
        const gb_pair *pair = self->findings[i].pair;
        widened += pair->rules.between_runs.variance > 0;
        without +=
            !isnan(pair->ratio.low) && !pair->is_compiling && pair->rules.between_runs.freedom == 0;
    }
    if (widened)
        remark(self,
               gb_format("The spread between earlier runs widens the bounds of %zu of the cases.",
                         widened));
    if (without)
        remark(self, gb_format("Fewer than four runs up to the baseline have %zu of the cases, so "
                               "their bounds allow for no spread between runs.",
                               without));
}

static void remark_on_pairs(gb_decision *self) {
    bool has_compile_time = false, is_one_run = false;
    for (size_t i = 0; i < self->count; i++) {
        const gb_pair *pair = self->findings[i].pair;
        has_compile_time |= pair->is_compiling;
        is_one_run |=
            gb_fetched_agree(pair->rows[GB_BASELINE], pair->rows[GB_CANDIDATE], "run_uuid");
    }
    if (is_one_run) {
        remark(self, gb_format("Both sides are the same run."));
        self->standing = GB_UNDECIDED;
    }
    if (self->comparison->rules.gates_compiling && !has_compile_time) {
        remark(self,
               gb_format("No compile time was gated: no case compiled a kernel on both sides."));
        self->standing = GB_INCOMPLETE;
    }
}

static void remark_on_runs(gb_decision *self, bool has_common_cases) {
    const gb_comparison *comparison = self->comparison;
    for (int side = 0; side < GB_SIDES; side++) {
        if (comparison->is_finished[side])
            continue;
        remark(self, gb_format("Run %" PRId64 " is unfinished, and cannot pass a gate.",
                               comparison->runs[side].id));
        self->standing = GB_INCOMPLETE;
    }
    if (!has_common_cases) {
        remark(self, gb_format("Nothing was compared: no case that is ok in the baseline is in the "
                               "candidate too."));
        self->standing = GB_INCOMPLETE;
    }
    if (comparison->unsupported)
        remark(self,
               gb_format("Unsupported results that were left out: %zu.", comparison->unsupported));
}

static void summarise(gb_decision *self) {
    size_t counts[GB_OUTCOME_COUNT] = {0}, expected = 0, unexpected = 0, unchecked = 0;
    for (size_t i = 0; i < self->count; i++) {
        const gb_finding *finding = &self->findings[i];
        counts[finding->pair->ratio.outcome] += !finding->is_expected;
        expected += finding->is_expected;
        unexpected += finding->passes_unexpectedly;
        unchecked += gb_fetched_is(gb_pair_row(finding->pair), "promise", GB_UNCHECKED);
    }
    const char *separator = ": ";
    gb_copy_text(self->summary, sizeof self->summary, gb_standing_name(self->standing));
    for (size_t i = 0; i < GB_OUTCOME_COUNT; i++) {
        if (!counts[worst_first[i]])
            continue;
        gb_append_text(self->summary, sizeof self->summary, "%s%zu %s", separator,
                       counts[worst_first[i]], gb_outcome_name(worst_first[i]));
        separator = ", ";
    }
    if (expected)
        gb_append_text(self->summary, sizeof self->summary, "%s%zu expected to fail", separator,
                       expected);
    if (unexpected)
        remark(self, gb_format("Unexpected passes, which the list of known failures can drop: %zu.",
                               unexpected));
    if (unchecked)
        remark(self, gb_format("Imported results, whose answers are unchecked: %zu.", unchecked));
    if (self->standing == GB_UNDECIDED)
        remark(self,
               gb_format("The gate could not decide: an inconclusive case may still be slower."));
}

gb_decision gb_decide(const gb_comparison *comparison, const gb_list *patterns, bool is_strict) {
    const gb_pair *pairs = comparison->pairs.items;
    gb_decision self = {.comparison = comparison,
                        .findings = gb_new(comparison->pairs.count, sizeof *self.findings),
                        .remarks = {.item_size = sizeof(char *)},
                        .detectable = NAN};
    bool has_common_cases = false;
    for (size_t i = 0; i < comparison->pairs.count; i++)
        has_common_cases |= gb_is_ok(pairs[i].rows[GB_BASELINE]) && pairs[i].rows[GB_CANDIDATE];
    for (size_t rank = 0; rank < GB_OUTCOME_COUNT; rank++)
        for (size_t i = 0; i < comparison->pairs.count; i++)
            if (pairs[i].ratio.outcome == worst_first[rank])
                self.findings[self.count++] = (gb_finding){
                    .pair = &pairs[i], .standing = standing_of(&pairs[i], has_common_cases)};
    for (size_t i = 0; i < patterns->count; i++)
        apply_expectation(&self, ((char **)patterns->items)[i]);
    remark_on_pairs(&self);
    remark_on_runs(&self, has_common_cases);
    remark_on_history(&self);
    remark_on_sensitivity(&self);
    gb_standing least_failing = is_strict ? GB_UNDECIDED : GB_INCOMPLETE;
    for (gb_finding *finding = self.findings; finding < self.findings + self.count; finding++) {
        finding->fails = finding->standing >= least_failing;
        self.standing = finding->standing > self.standing ? finding->standing : self.standing;
    }
    self.exit_status = self.standing == GB_REFUSED ? 1 : self.standing >= least_failing ? 3 : 0;
    summarise(&self);
    return self;
}

void gb_decision_free(gb_decision *decision) {
    for (size_t i = 0; i < decision->count; i++)
        free(decision->findings[i].command);
    free(decision->findings);
    gb_free_texts(&decision->remarks);
}
