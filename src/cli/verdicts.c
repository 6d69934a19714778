#include "cli/verdicts.h"

#include <stdlib.h>

#include "base/params.h"
#include "cli/run_options.h"
#include "compare/explain.h"
#include "gate/expect.h"
#include "gate/findings.h"

static const char *threshold, *compile_threshold, *expect_path, *markdown_path, *junit_path;
static int is_strict;

const struct poptOption gb_verdict_options[] = {
    {"threshold", 0, POPT_ARG_STRING, &threshold, 0,
     "the slowdown to allow, where the suite sets none (default: 2)", "PERCENT"},
    {"compile-threshold", 0, POPT_ARG_STRING, &compile_threshold, 0,
     "gate compile times too, allowing this much", "PERCENT"},
    {"strict", 0, POPT_ARG_NONE, &is_strict, 0, "exit with 3 if a case is inconclusive", NULL},
    {"expect", 0, POPT_ARG_STRING, &expect_path, 0, "known failures, a pattern on each line",
     "FILE"},
    {"markdown", 0, POPT_ARG_STRING, &markdown_path, 0, "also write a pull request's comment",
     "FILE"},
    {"junit", 0, POPT_ARG_STRING, &junit_path, 0, "also write JUnit XML", "FILE"},
    POPT_TABLEEND,
};

gb_status gb_judge_open(gb_invocation *invocation, gb_judge *judge) {
    *judge = (gb_judge){
        .invocation = invocation,
        .rules = {.threshold = GB_DEFAULT_THRESHOLD, .gates_compiling = compile_threshold},
        .is_strict = is_strict,
        .writes_files = markdown_path || junit_path,
        .expectations = {.item_size = sizeof(char *)}};
    if (gb_find_decision_printer(invocation->format_name, &judge->print) ||
        gb_read_percent("--threshold", threshold, &judge->rules.threshold) ||
        gb_read_percent("--compile-threshold", compile_threshold, &judge->rules.compile_threshold))
        return gb_failure();
    return expect_path ? gb_read_expectations(expect_path, &judge->expectations) : GB_OK;
}

void gb_judge_close(gb_judge *judge) {
    gb_free_texts(&judge->expectations);
}

static int side_of(const gb_finding *finding) {
    return finding->pair->rows[GB_CANDIDATE] ? GB_CANDIDATE : GB_BASELINE;
}

/* The verdict stands whether or not its bug report can be written. */
static void write_bug_reports(const gb_judge *judge, const gb_decision *decision) {
    for (size_t i = 0, number = 0; gb_typed.repro_folder && i < decision->count; i++) {
        const gb_finding *finding = &decision->findings[i];
        if (!finding->fails || side_of(finding) == GB_BASELINE)
            continue;
        char *folder = gb_format("%s/failure-%zu", gb_typed.repro_folder, ++number);
        const json_t *row = gb_pair_row(finding->pair);
        gb_status status = judge->reproduce(judge->context, row, GB_CANDIDATE, folder);
        fprintf(stderr, "gpubench: %s for %s: %s\n", status ? "no bug report" : "a bug report",
                gb_fetched_text(row, "name"), status ? gb_error_message() : folder);
        free(folder);
    }
}

gb_status gb_judge_conclude(const gb_judge *judge, gb_comparison *comparison) {
    if (gb_explain(comparison))
        return gb_failure();
    gb_decision decision = gb_decide(comparison, &judge->expectations, is_strict);
    for (gb_finding *finding = decision.findings; finding < decision.findings + decision.count;
         finding++)
        if (finding->fails)
            finding->command =
                judge->command_for(judge->context, gb_pair_row(finding->pair), side_of(finding));
    judge->invocation->exit_status = decision.exit_status;
    judge->print(&decision, stdout);
    fflush(stdout);
    write_bug_reports(judge, &decision);
    gb_status status = gb_save_decision(&decision, gb_print_decision_markdown, markdown_path);
    if (!status)
        status = gb_save_decision(&decision, gb_print_decision_junit, junit_path);
    gb_decision_free(&decision);
    return status;
}
