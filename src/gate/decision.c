/* From the verdicts on the cases to the gate's own. */
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/files.h"
#include "base/status.h"
#include "gate/comparison.h"

enum { LARGEST_FILE = 1 << 20, LEAST_ADVISED_PROCESSES = 10 };

const char *const gb_standing_names[] = {[GB_PASSED] = "passed",
                                         [GB_UNDECIDED] = "undecided",
                                         [GB_INCOMPLETE] = "incomplete",
                                         [GB_REFUSED] = "failed"};

int gb_standing_exit_status(gb_standing standing) {
    return standing == GB_PASSED    ? GB_EXIT_OK
           : standing == GB_REFUSED ? GB_EXIT_WRONG
                                    : GB_EXIT_FAILED;
}

static const gb_outcome worst_first[] = {GB_WRONG,        GB_SLOWER,       GB_WORSE,   GB_MISSING,
                                         GB_INCOMPARABLE, GB_INCONCLUSIVE, GB_CHANGED, GB_FASTER,
                                         GB_NEW,          GB_SAME,         GB_CHECKED};

static int compare_outcomes(const void *first, const void *second) {
    gb_outcome a = ((const gb_pair *)first)->ratio.outcome,
               b = ((const gb_pair *)second)->ratio.outcome;
    const gb_outcome *worse = worst_first;
    while (*worse != a && *worse != b)
        worse++;
    return (*worse == b) - (*worse == a);
}

const char *gb_count_outcomes(const size_t counts[GB_OUTCOME_COUNT]) {
    const char *text = "";
    GB_EACH (outcome, worst_first, GB_OUTCOME_COUNT)
        if (counts[*outcome])
            text = gb_join(text, ", ",
                           gb_intern("%zu %s", counts[*outcome], gb_outcome_name(*outcome)));
    return text;
}

static gb_standing standing_of(const gb_pair *pair, bool has_common_cases) {
    switch (pair->ratio.outcome) {
    case GB_WRONG:
    case GB_SLOWER:
    case GB_WORSE:
        return GB_REFUSED;
    case GB_MISSING:
        return has_common_cases && gb_is_ok(pair->old) ? GB_REFUSED : GB_INCOMPLETE;
    case GB_INCOMPARABLE:
        return GB_INCOMPLETE;
    case GB_CHECKED:
        return GB_PASSED;
    case GB_NEW:
        return pair->is_unrun || pair->times[GB_CANDIDATE].count ? GB_PASSED : GB_UNDECIDED;
    default:
        return pair->is_unrun || gb_ratio_passes(pair->ratio, pair->rules) ? GB_PASSED
                                                                           : GB_UNDECIDED;
    }
}

/* ---- Known failures ---- */

gb_status gb_read_expectations(const char *path, char ***expectations) {
    g_autofree char *text = NULL;
    size_t size = 0;
    if (path && gb_read_file(path, LARGEST_FILE, &text, &size))
        return gb_failure();
    if (text && strlen(text) < size)
        return gb_fail(GB_BAD_INPUT, "%s is not UTF-8 text", path);
    *expectations = g_strsplit_set(
        !text ? "" : text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), "\r\n", -1);
    /* A comment goes, and single spaces are left between words. */
    g_autoptr(GRegex) gap = g_regex_new("(?:^|\\s+)#.*|\\s+", G_REGEX_RAW, 0, NULL);
    for (char **line = *expectations; *line; line++) {
        g_autofree char *untidy = *line;
        *line = g_strstrip(g_regex_replace_literal(gap, untidy, -1, 0, " ", 0, NULL));
    }
    return GB_OK;
}

static bool is_about(const char *glob, const gb_measurement_record *row) {
    const char *parts[] = {row->problem.name, row->variant, row->device->id}, *words = "";
    GB_EACH (part, parts, G_N_ELEMENTS(parts)) {
        words = gb_join(words, " ", *part);
        if (g_str_equal(glob, words) || fnmatch(glob, words, 0) == 0)
            return true;
    }
    return false;
}

/* An inconclusive case may still have its known failure, and a compile time is not the case. */
static void apply_expectation(gb_comparison *self, const char *line) {
    gb_outcome only = 0;
    while (only < GB_OUTCOME_COUNT &&
           !g_str_has_prefix(line, gb_intern("%s: ", gb_outcome_name(only))))
        only++;
    bool is_general = only == GB_OUTCOME_COUNT, is_used = false;
    GB_EACH_PAIR (pair, self) {
        gb_outcome outcome = pair->ratio.outcome;
        if (!is_about(is_general ? line : strchr(line, ' ') + 1, pair->row))
            continue;
        is_used = true;
        bool passes = standing_of(pair, true) == GB_PASSED;
        /* A case that is known to be slower need not be proved so each time. */
        bool may_be_slower = outcome == GB_INCONCLUSIVE && pair->is_timed;
        if (!passes && !is_general && outcome != only && !(may_be_slower && only == GB_SLOWER))
            continue;
        pair->is_expected = !passes;
        pair->passes_unexpectedly = passes && !pair->is_compiling && outcome != GB_INCONCLUSIVE;
        pair->standing = GB_PASSED;
    }
    if (!is_used)
        GB_REMARK(self, "The expected failure \"%s\" matches no case.", line);
}

/* ---- Remarks ---- */

static void object(gb_comparison *self, gb_standing standing, const char *remark) {
    g_ptr_array_add(self->remarks, (char *)remark);
    self->standing = MAX(self->standing, standing);
}

/* The format takes the count. */
static void remark_on(gb_comparison *self, const char *format, size_t count) {
    if (count)
        GB_REMARK(self, format, count);
}

static void remark_on_runs(gb_comparison *self, bool has_common_cases) {
    bool has_compile_time = false, has_both_sides = false;
    GB_EACH_PAIR (pair, self) {
        has_compile_time |= pair->is_compiling;
        has_both_sides |= pair->old && pair->new;
    }
    if (has_both_sides &&
        g_str_equal(self->records[GB_BASELINE].uuid, self->records[GB_CANDIDATE].uuid))
        object(self, GB_UNDECIDED, "Both sides are the same run.");
    if (self->rules.gates_compiling && !has_compile_time)
        object(self, GB_INCOMPLETE,
               "No compile time was gated: no case compiled a kernel on both sides.");
    for (int side = 0; side < GB_SIDES; side++)
        if (!*self->records[side].ended || self->has_hidden_failure[side])
            object(self, GB_INCOMPLETE,
                   gb_intern("Run %" PRId64 " %s, and cannot pass a gate.", self->runs[side].id,
                             *self->records[side].ended
                                 ? "failed to do some of its work, such as loading a plug-in"
                                 : "is unfinished"));
    if (!has_common_cases)
        object(self, GB_INCOMPLETE,
               "Nothing was compared: no case that is ok in the baseline is in the candidate too.");
    remark_on(self, "Unsupported results that were left out: %zu.", self->unsupported);
}

static void remark_on_sensitivity(gb_comparison *self) {
    size_t widened = 0, without = 0, single = 0;
    GB_EACH_PAIR (pair, self) {
        gb_spread runs = pair->rules.between_runs;
        widened += runs.variance > 0;
        without += !self->rules.are_interleaved && !isnan(pair->ratio.low) && !pair->is_compiling &&
                   runs.freedom == 0;
        single += pair->is_timed && isnan(pair->ratio.high);
        self->detectable = fmax(self->detectable, pair->ratio.detectable);
    }
    remark_on(self, "The spread between earlier runs widens the bounds of %zu of the cases.",
              widened);
    remark_on(self,
              "Fewer than four runs up to the baseline have %zu of the cases, so their bounds "
              "allow for no spread between runs.",
              without);
    remark_on(self,
              "One process on a side shows only a change beyond doubt, so %zu of the cases have no "
              "interval.",
              single);
    if (self->detectable > 1000)
        GB_REMARK(self, "These processes are too few to show a slowdown of any likely size.");
    else if (!isnan(self->detectable))
        GB_REMARK(self,
                  "The smallest slowdown that these data would catch 9 times in 10 is %.1f%%, in "
                  "the noisiest case.",
                  100 * (self->detectable - 1));
}

static void remark_on_names(gb_comparison *self) {
    g_autoptr(GArray) all = GB_ARRAY_OF(gb_measurement_record),
                      judged = GB_ARRAY_OF(gb_measurement_record);
    for (int side = 0; side < GB_SIDES; side++) {
        g_array_append_vals(all, self->measurements[side]->data, self->measurements[side]->len);
        GB_EACH_PAIR (pair, self)
            if (gb_row_of(pair, side))
                gb_append(judged, gb_row_of(pair, side));
    }
    g_autofree char *name = gb_name_left_out(&self->rules.selector, all, judged);
    if (name)
        object(self, GB_INCOMPLETE,
               gb_intern("\"%s\" was asked for, but none of its results could be judged.", name));
}

/* Doubling the processes at least, so that following the advice comes to an end. */
static size_t processes_for(const gb_pair *pair) {
    gb_times old = pair->times[GB_BASELINE], new = pair->times[GB_CANDIDATE];
    size_t least = MAX(2 * MIN(old.count, new.count), LEAST_ADVISED_PROCESSES);
    return pair->is_timed ? gb_processes_to_decide(old, new, pair->rules, least)
                          : LEAST_ADVISED_PROCESSES;
}

static void summarise(gb_comparison *self) {
    size_t counts[GB_OUTCOME_COUNT] = {0}, expected = 0, unexpected = 0, unchecked = 0,
           unbounded = 0, untimed = 0;
    double allowed = NAN;
    GB_EACH_PAIR (pair, self) {
        self->standing = MAX(self->standing, pair->standing);
        ++*(pair->is_expected ? &expected : &counts[pair->ratio.outcome]);
        unexpected += pair->passes_unexpectedly;
        unchecked += pair->row->origin == GB_ORIGIN_TOOL;
        if (pair->is_timed && !pair->is_compiling && !pair->is_expected)
            allowed = fmax(allowed, pair->rules.pass_below);
        if (pair->standing != GB_UNDECIDED)
            continue;
        ++*(pair->is_timed ? &unbounded : &untimed);
        size_t needed = processes_for(pair);
        self->processes = MAX(self->processes, needed);
    }
    self->exit_status = gb_standing_exit_status(self->standing);
    self->summary = gb_join(gb_standing_names[self->standing], ": ",
                            gb_join(gb_count_outcomes(counts), ", ",
                                    expected ? gb_intern("%zu expected to fail", expected) : ""));
    remark_on(self, "Unexpected passes, which the list of known failures can drop: %zu.",
              unexpected);
    remark_on(self, "Imported results, whose answers are unchecked: %zu.", unchecked);
    if (self->rules.compiles_only)
        GB_REMARK(self, "Nothing was run, so this says nothing of times or answers.");
    remark_on(self, "Cases without times, which cannot pass: %zu.", untimed);
    remark_on(self,
              "The gate could not decide: %zu of the cases may be slower than --pass-below allows.",
              unbounded);
    if (self->standing == GB_PASSED && !isnan(allowed))
        GB_REMARK(self, "No case is more than %g%% slower%s.", 100 * allowed,
                  expected ? ", but for the known failures" : "");
}

void gb_decide(gb_comparison *self, char *const *expectations) {
    bool has_common_cases = false;
    g_array_sort(self->pairs, compare_outcomes);
    GB_EACH_PAIR (pair, self)
        has_common_cases |= gb_is_ok(pair->old) && pair->new;
    GB_EACH_PAIR (pair, self)
        pair->standing = standing_of(pair, has_common_cases);
    for (char *const *line = expectations; *line; line++)
        if (**line)
            apply_expectation(self, *line);
    remark_on_runs(self, has_common_cases);
    remark_on_sensitivity(self);
    remark_on_names(self);
    summarise(self);
}

/* What is absent or does not build says nothing of the fault that is sought. Nor does a case that
 * passes and yet looks slower than the threshold. */
int gb_bisect_status(const gb_comparison *self) {
    bool is_good = self->standing == GB_PASSED;
    GB_EACH_PAIR (pair, self) {
        if (pair->standing == GB_REFUSED && pair->new &&
            pair->new->result != GB_RESULT_BUILD_FAILED &&
            pair->new->result != GB_RESULT_UNSUPPORTED)
            return GB_EXIT_WRONG;
        is_good &= pair->is_expected || !(pair->ratio.ratio > 1 + pair->rules.threshold);
    }
    return is_good ? GB_EXIT_OK : GB_BISECT_SKIP;
}
