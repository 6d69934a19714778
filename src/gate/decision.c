#include "gate/decision.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/status.h"
#include "base/text.h"

enum { LARGEST_FILE = 1 << 20 };

typedef struct {
    const char *glob; /* the end of the line */
    bool excuses[GB_OUTCOME_COUNT];
    char line[];
} expectation;

/* Drops a comment, and leaves single spaces between words. */
static void tidy(char *line) {
    char *end = line;
    for (const char *at = line; *at; at++) {
        bool follows_space = end == line || end[-1] == ' ';
        if (*at == '#' && follows_space)
            break;
        if (!isspace((unsigned char)*at))
            *end++ = *at;
        else if (!follows_space)
            *end++ = ' ';
    }
    end[end > line && end[-1] == ' ' ? -1 : 0] = '\0';
}

static expectation *new_expectation(const char *line) {
    size_t size = strlen(line) + 1;
    expectation *self = gb_new(1, sizeof *self + size);
    self->glob = memcpy(self->line, line, size);
    for (gb_outcome outcome = GB_SAME; outcome < GB_OUTCOME_COUNT; outcome++) {
        g_autofree char *prefix = g_strdup_printf("%s: ", gb_outcome_name(outcome));
        self->excuses[outcome] = g_str_has_prefix(line, prefix);
        if (self->excuses[outcome])
            self->glob += strlen(prefix);
    }
    for (gb_outcome outcome = GB_SAME; outcome < GB_OUTCOME_COUNT; outcome++)
        self->excuses[outcome] |= self->glob == self->line;
    return self;
}

gb_status gb_read_expectations(const char *path, GPtrArray **expectations) {
    *expectations = g_ptr_array_new_with_free_func(free);
    g_autofree char *text = NULL;
    size_t size = 0;
    if (!path)
        return GB_OK;
    if (gb_read_file(path, LARGEST_FILE, &text, &size))
        return gb_failure();
    if (strlen(text) < size)
        return gb_fail(GB_BAD_INPUT, "%s is not UTF-8 text", path);
    for (char *rest = text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0); rest;) {
        char *line = strsep(&rest, "\r\n");
        tidy(line);
        if (*line)
            g_ptr_array_add(*expectations, new_expectation(line));
    }
    return GB_OK;
}

static bool is_about(const expectation *self, const gb_measurement_record *row) {
    const char *parts[] = {row->problem.name, row->variant, row->device->id};
    g_autoptr(GString) words = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_string_append_printf(words, "%s%s", i ? " " : "", parts[i]);
        if (strcmp(self->glob, words->str) == 0 || fnmatch(self->glob, words->str, 0) == 0)
            return true;
    }
    return false;
}

const char *gb_standing_name(gb_standing standing) {
    static const char *const names[] = {[GB_PASSED] = "passed",
                                        [GB_UNDECIDED] = "undecided",
                                        [GB_INCOMPLETE] = "incomplete",
                                        [GB_REFUSED] = "failed"};
    return names[standing];
}

int gb_standing_exit_status(gb_standing standing) {
    return standing == GB_PASSED    ? GB_EXIT_OK
           : standing == GB_REFUSED ? GB_EXIT_WRONG
                                    : GB_EXIT_FAILED;
}

static const gb_outcome worst_first[] = {GB_WRONG,        GB_SLOWER,       GB_WORSE,   GB_MISSING,
                                         GB_INCOMPARABLE, GB_INCONCLUSIVE, GB_CHANGED, GB_FASTER,
                                         GB_NEW,          GB_SAME,         GB_CHECKED};

const char *gb_count_outcomes(const size_t counts[GB_OUTCOME_COUNT]) {
    const char *text = "";
    GB_EACH (outcome, worst_first, GB_OUTCOME_COUNT)
        if (counts[*outcome])
            text = gb_join(text, ", ",
                           gb_intern("%zu %s", counts[*outcome], gb_outcome_name(*outcome)));
    return text;
}

void gb_remark(gb_decision *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(self->remarks, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void worsen(gb_decision *self, gb_standing standing) {
    self->standing = MAX(self->standing, standing);
}

static gb_standing standing_of(const gb_pair *pair, bool has_common_cases) {
    switch (pair->ratio.outcome) {
    case GB_WRONG:
    case GB_SLOWER:
    case GB_WORSE:
        return GB_REFUSED;
    case GB_MISSING:
        return has_common_cases && gb_is_ok(pair->rows[GB_BASELINE]) ? GB_REFUSED : GB_INCOMPLETE;
    case GB_INCOMPARABLE:
        return GB_INCOMPLETE;
    case GB_CHECKED:
        return GB_PASSED;
    case GB_NEW:
        return pair->is_unrun || pair->times[GB_CANDIDATE]->len ? GB_PASSED : GB_UNDECIDED;
    default:
        return pair->is_unrun || gb_ratio_passes(pair->ratio, pair->rules) ? GB_PASSED
                                                                           : GB_UNDECIDED;
    }
}

/* A case that is known to be slower need not be proved so each time. */
static bool is_excused(const gb_pair *pair, const expectation *known) {
    return known->excuses[pair->ratio.outcome] ||
           (pair->ratio.outcome == GB_INCONCLUSIVE && pair->is_timed && known->excuses[GB_SLOWER]);
}

/* An inconclusive case may still have its known failure, and a compile time is not the case. */
static void apply_expectation(gb_decision *self, const expectation *known) {
    bool is_used = false;
    for (gb_finding *finding = self->findings; finding < self->findings + self->count; finding++) {
        if (!is_about(known, gb_pair_row(finding->pair)))
            continue;
        is_used = true;
        bool passes = standing_of(finding->pair, true) == GB_PASSED;
        if (!passes && !is_excused(finding->pair, known))
            continue;
        finding->is_expected = !passes;
        finding->passes_unexpectedly = passes && !finding->pair->is_compiling &&
                                       finding->pair->ratio.outcome != GB_INCONCLUSIVE;
        finding->standing = GB_PASSED;
    }
    if (!is_used)
        gb_remark(self, "The expected failure \"%s\" matches no case.", known->line);
}

static void remark_on_sensitivity(gb_decision *self) {
    size_t single = 0;
    for (size_t i = 0; i < self->count; i++) {
        const gb_pair *pair = self->findings[i].pair;
        single += pair->is_timed && isnan(pair->ratio.high);
        self->detectable = fmax(self->detectable, pair->ratio.detectable);
    }
    if (single)
        gb_remark(self,
                  "One process on a side shows only a change beyond doubt, so %zu of the cases "
                  "have no interval.",
                  single);
    if (self->detectable > 1000)
        gb_remark(self, "These processes are too few to show a slowdown of any likely size.");
    else if (!isnan(self->detectable))
        gb_remark(self,
                  "The smallest slowdown that these data would catch 9 times in 10 is "
                  "%.1f%%, in the noisiest case.",
                  100 * (self->detectable - 1));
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
        gb_remark(self, "The spread between earlier runs widens the bounds of %zu of the cases.",
                  widened);
    if (without)
        gb_remark(self,
                  "Fewer than four runs up to the baseline have %zu of the cases, so "
                  "their bounds allow for no spread between runs.",
                  without);
}

static void remark_on_pairs(gb_decision *self) {
    bool has_compile_time = false, has_both_sides = false;
    for (size_t i = 0; i < self->count; i++) {
        const gb_pair *pair = self->findings[i].pair;
        has_compile_time |= pair->is_compiling;
        has_both_sides |= pair->rows[GB_BASELINE] && pair->rows[GB_CANDIDATE];
    }
    const gb_run_record *runs = self->comparison->records;
    if (has_both_sides && g_str_equal(runs[GB_BASELINE].uuid, runs[GB_CANDIDATE].uuid)) {
        gb_remark(self, "Both sides are the same run.");
        worsen(self, GB_UNDECIDED);
    }
    if (self->comparison->rules.gates_compiling && !has_compile_time) {
        gb_remark(self, "No compile time was gated: no case compiled a kernel on both sides.");
        worsen(self, GB_INCOMPLETE);
    }
}

static void remark_on_runs(gb_decision *self, bool has_common_cases) {
    const gb_comparison *comparison = self->comparison;
    for (int side = 0; side < GB_SIDES; side++) {
        if (comparison->is_finished[side] && !comparison->has_hidden_failure[side])
            continue;
        gb_remark(self, "Run %" PRId64 " %s, and cannot pass a gate.", comparison->runs[side].id,
                  comparison->is_finished[side]
                      ? "failed to do some of its work, such as loading a plug-in"
                      : "is unfinished");
        worsen(self, GB_INCOMPLETE);
    }
    if (!has_common_cases) {
        gb_remark(self, "Nothing was compared: no case that is ok in the baseline is in the "
                        "candidate too.");
        worsen(self, GB_INCOMPLETE);
    }
    if (comparison->unsupported)
        gb_remark(self, "Unsupported results that were left out: %zu.", comparison->unsupported);
}

static void remark_on_names(gb_decision *self) {
    const gb_comparison *comparison = self->comparison;
    g_autoptr(GArray) all = GB_ARRAY_OF(gb_measurement_record),
                      judged = GB_ARRAY_OF(gb_measurement_record);
    for (int side = 0; side < GB_SIDES; side++) {
        for (size_t i = 0; i < comparison->measurements[side]->len; i++)
            gb_append(all, gb_measurement_at(comparison->measurements[side], i));
        for (size_t i = 0; i < self->count; i++)
            if (self->findings[i].pair->rows[side])
                gb_append(judged, self->findings[i].pair->rows[side]);
    }
    g_autofree char *name = gb_name_left_out(&comparison->rules.selector, all, judged);
    if (name) {
        gb_remark(self, "\"%s\" was asked for, but none of its results could be judged.", name);
        worsen(self, GB_INCOMPLETE);
    }
}

/* Doubling the processes at least, so that following the advice comes to an end. */
static size_t processes_for(const gb_pair *pair) {
    if (!pair->is_timed)
        return GB_GATE_PROCESSES;
    gb_times old = gb_pair_times(pair, GB_BASELINE), new = gb_pair_times(pair, GB_CANDIDATE);
    size_t fewer = MIN(old.count, new.count);
    return gb_processes_to_decide(old, new, pair->rules, MAX(2 * fewer, GB_GATE_PROCESSES));
}

static void remark_on_promise(gb_decision *self) {
    size_t unbounded = 0, untimed = 0, expected = 0;
    double allowed = NAN;
    for (const gb_finding *finding = self->findings; finding < self->findings + self->count;
         finding++) {
        const gb_pair *pair = finding->pair;
        expected += finding->is_expected;
        if (pair->is_timed && !pair->is_compiling && !finding->is_expected)
            allowed = fmax(allowed, pair->rules.pass_below);
        if (finding->standing != GB_UNDECIDED)
            continue;
        unbounded += pair->is_timed;
        untimed += !pair->is_timed;
        size_t needed = processes_for(pair);
        self->processes = MAX(self->processes, needed);
    }
    if (self->comparison->rules.compiles_only)
        gb_remark(self, "Nothing was run, so this says nothing of times or answers.");
    if (untimed)
        gb_remark(self, "Cases without times, which cannot pass: %zu.", untimed);
    if (unbounded)
        gb_remark(
            self,
            "The gate could not decide: %zu of the cases may be slower than --pass-below allows.",
            unbounded);
    if (self->standing == GB_PASSED && !isnan(allowed))
        gb_remark(self, "No case is more than %g%% slower%s.", 100 * allowed,
                  expected ? ", but for the known failures" : "");
}

static void summarise(gb_decision *self) {
    size_t counts[GB_OUTCOME_COUNT] = {0}, expected = 0, unexpected = 0, unchecked = 0;
    for (size_t i = 0; i < self->count; i++) {
        const gb_finding *finding = &self->findings[i];
        counts[finding->pair->ratio.outcome] += !finding->is_expected;
        expected += finding->is_expected;
        unexpected += finding->passes_unexpectedly;
        unchecked += gb_pair_row(finding->pair)->origin == GB_ORIGIN_TOOL;
    }
    const char *separator = ": ";
    self->exit_status = gb_standing_exit_status(self->standing);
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
        gb_remark(self, "Unexpected passes, which the list of known failures can drop: %zu.",
                  unexpected);
    if (unchecked)
        gb_remark(self, "Imported results, whose answers are unchecked: %zu.", unchecked);
}

gb_decision gb_decide(const gb_comparison *comparison, const GPtrArray *expectations) {
    const gb_pair *pairs = (const gb_pair *)comparison->pairs->data;
    gb_decision self = {.comparison = comparison,
                        .findings = gb_new(comparison->pairs->len, sizeof *self.findings),
                        .remarks = g_ptr_array_new_with_free_func(free),
                        .detectable = NAN};
    bool has_common_cases = false;
    for (size_t i = 0; i < comparison->pairs->len; i++)
        has_common_cases |= gb_is_ok(pairs[i].rows[GB_BASELINE]) && pairs[i].rows[GB_CANDIDATE];
    for (size_t rank = 0; rank < GB_OUTCOME_COUNT; rank++)
        for (size_t i = 0; i < comparison->pairs->len; i++)
            if (pairs[i].ratio.outcome == worst_first[rank])
                self.findings[self.count++] = (gb_finding){
                    .pair = &pairs[i], .standing = standing_of(&pairs[i], has_common_cases)};
    for (size_t i = 0; i < expectations->len; i++)
        apply_expectation(&self, expectations->pdata[i]);
    remark_on_pairs(&self);
    remark_on_runs(&self, has_common_cases);
    remark_on_history(&self);
    remark_on_sensitivity(&self);
    remark_on_names(&self);
    for (size_t i = 0; i < self.count; i++)
        worsen(&self, self.findings[i].standing);
    summarise(&self);
    remark_on_promise(&self);
    return self;
}

/* What is absent or does not build says nothing of the fault that is sought. Nor does a case that
 * passes and yet looks slower than the threshold. */
int gb_bisect_status(const gb_decision *decision) {
    bool is_good = decision->standing == GB_PASSED;
    GB_EACH (finding, decision->findings, decision->count) {
        const gb_pair *pair = finding->pair;
        const gb_measurement_record *row = pair->rows[GB_CANDIDATE];
        bool has_run =
            row && row->result != GB_RESULT_BUILD_FAILED && row->result != GB_RESULT_UNSUPPORTED;
        if (finding->standing == GB_REFUSED && has_run)
            return GB_EXIT_WRONG;
        is_good &= finding->is_expected || !(pair->ratio.ratio > 1 + pair->rules.threshold);
    }
    return is_good ? GB_EXIT_OK : GB_BISECT_SKIP;
}

gb_decision gb_decide_nothing(const char *reason) {
    gb_decision self = {.remarks = g_ptr_array_new_with_free_func(free),
                        .standing = GB_INCOMPLETE,
                        .detectable = NAN};
    gb_remark(&self, "%s", reason);
    summarise(&self);
    return self;
}

void gb_decision_free(gb_decision *decision) {
    for (size_t i = 0; i < decision->count; i++)
        free(decision->findings[i].command);
    free(decision->findings);
    free(decision->command);
    g_ptr_array_unref(decision->remarks);
}
