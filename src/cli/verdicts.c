#include "cli/verdicts.h"

#include <stdlib.h>

#include "base/params.h"
#include "base/shell.h"
#include "cli/run_options.h"
#include "compare/explain.h"
#include "gate/expect.h"
#include "gate/findings.h"

static const char *threshold, *pass_below, *compile_threshold, *expect_path, *markdown_path,
    *junit_path;
static int is_strict;

const struct poptOption gb_verdict_options[] = {
    {"threshold", 0, POPT_ARG_STRING, &threshold, 0,
     "the slowdown to allow, where the suite sets none (default: 2)", "PERCENT"},
    {"pass-below", 0, POPT_ARG_STRING, &pass_below, 0,
     "exit with 0 only if every case is shown to be less slow than this (default: 10, or twice the "
     "threshold)",
     "PERCENT"},
    {"compile-threshold", 0, POPT_ARG_STRING, &compile_threshold, 0,
     "gate compile times too, allowing this much", "PERCENT"},
    {"strict", 0, POPT_ARG_NONE, &is_strict, 0, "lower --pass-below to the threshold", NULL},
    {"expect", 0, POPT_ARG_STRING, &expect_path, 0, "known failures, a pattern on each line",
     "FILE"},
    {"markdown", 0, POPT_ARG_STRING, &markdown_path, 0, "also write a pull request's comment",
     "FILE"},
    {"junit", 0, POPT_ARG_STRING, &junit_path, 0, "also write JUnit XML", "FILE"},
    POPT_TABLEEND,
};

gb_status gb_judge_open(gb_invocation *invocation, gb_judge *judge) {
    *judge = (gb_judge){.invocation = invocation,
                        .rules = {.threshold = GB_DEFAULT_THRESHOLD,
                                  .has_pass_below = pass_below,
                                  .is_strict = is_strict,
                                  .gates_compiling = compile_threshold},
                        .writes_files = markdown_path || junit_path,
                        .expectations = {.item_size = sizeof(char *)}};
    if (gb_find_decision_printer(invocation->format_name, &judge->print) ||
        gb_read_percent("--threshold", threshold, &judge->rules.threshold) ||
        gb_read_percent("--pass-below", pass_below, &judge->rules.pass_below) ||
        gb_read_percent("--compile-threshold", compile_threshold, &judge->rules.compile_threshold))
        return gb_failure();
    if (threshold && pass_below && judge->rules.pass_below < judge->rules.threshold)
        return gb_fail(GB_BAD_INPUT,
                       "--pass-below %s is less than the slowdown that --threshold %s allows",
                       pass_below, threshold);
    return expect_path ? gb_read_expectations(expect_path, &judge->expectations) : GB_OK;
}

void gb_judge_close(gb_judge *judge) {
    gb_free_texts(&judge->expectations);
}

char *gb_typed_gate_options(const gb_invocation *invocation, const struct poptOption *more) {
    const struct poptOption *tables[] = {gb_suite_options, gb_measuring_options, gb_verdict_options,
                                         more, NULL};
    gb_list words = {.item_size = sizeof(char *)};
    for (size_t i = 0; tables[i]; i++)
        gb_add_typed_options(tables[i], "baseline, candidate, max-processes, check-only", &words);
    if (invocation->format_name)
        *(char **)gb_list_add(&words, NULL) = gb_format("--format=%s", invocation->format_name);
    *(char **)gb_list_add(&words, NULL) = gb_format("--db=%s", invocation->database);
    gb_list_add(&words, NULL);
    char *line = gb_shell_words(words.items);
    gb_free_texts(&words);
    return line;
}

static int side_of(const gb_finding *finding) {
    return finding->pair->rows[GB_CANDIDATE] ? GB_CANDIDATE : GB_BASELINE;
}

/* The verdict stands whether or not its bug report can be written. */
static void write_bug_reports(const gb_judge *judge, const gb_decision *decision) {
    for (size_t i = 0, number = 0; gb_typed.repro_folder && i < decision->count; i++) {
        const gb_finding *finding = &decision->findings[i];
        if (finding->standing <= GB_UNDECIDED || side_of(finding) == GB_BASELINE)
            continue;
        char *folder = gb_format("%s/failure-%zu", gb_typed.repro_folder, ++number);
        const json_t *row = gb_pair_row(finding->pair);
        gb_status status = judge->reproduce(judge->context, row, GB_CANDIDATE, folder);
        fprintf(stderr, "gpubench: %s for %s: %s\n", status ? "no bug report" : "a bug report",
                gb_fetched_text(row, "name"), status ? gb_error_message() : folder);
        free(folder);
    }
}

static gb_status add_commands(const gb_judge *judge, gb_decision *decision) {
    if (decision->processes && judge->advise(judge->context, decision))
        return gb_failure();
    for (size_t i = 0; i < decision->count; i++) {
        gb_finding *finding = &decision->findings[i];
        if (finding->standing > GB_UNDECIDED)
            finding->command =
                judge->command_for(judge->context, gb_pair_row(finding->pair), side_of(finding));
        else if (finding->standing == GB_UNDECIDED && decision->command)
            finding->command = gb_format("%s", decision->command);
    }
    return GB_OK;
}

/* One file that cannot be written does not keep back the other. */
static gb_status save(const gb_decision *decision) {
    gb_status first = gb_save_decision(decision, gb_print_decision_markdown, markdown_path);
    gb_status second = gb_save_decision(decision, gb_print_decision_junit, junit_path);
    return second ? second : first;
}

gb_status gb_judge_conclude(const gb_judge *judge, gb_comparison *comparison) {
    if (gb_explain(comparison))
        return gb_failure();
    gb_decision decision = gb_decide(comparison, &judge->expectations);
    gb_status status = add_commands(judge, &decision);
    if (!status) {
        judge->invocation->exit_status = gb_standing_exit_status(decision.standing);
        judge->print(&decision, stdout);
        fflush(stdout);
        write_bug_reports(judge, &decision);
        status = save(&decision);
    }
    gb_decision_free(&decision);
    return status;
}

gb_status gb_judge_end(const gb_invocation *invocation, gb_status status) {
    if (!status && ferror(stdout))
        status = gb_fail(GB_FAILED, "cannot write the output");
    if (!status || invocation->exit_status != GB_EXIT_OK)
        return status;
    gb_decision decision = gb_decide_nothing(gb_error_message());
    save(&decision);
    status = gb_fail(status, "%s", *(char **)decision.remarks.items);
    gb_decision_free(&decision);
    return status;
}
