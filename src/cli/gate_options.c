#include "cli/gate_options.h"

#include "base/params.h"
#include "base/shell.h"
#include "base/text.h"
#include "cli/run_options.h"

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

gb_status gb_read_gate_options(const gb_invocation *invocation, gb_gate_request *request) {
    *request = (gb_gate_request){.rules = {.selector = gb_typed_selector(),
                                           .threshold = GB_DEFAULT_THRESHOLD,
                                           .has_pass_below = pass_below,
                                           .is_strict = is_strict,
                                           .gates_compiling = compile_threshold},
                                 .database = invocation->database,
                                 .expect_path = expect_path,
                                 .markdown_path = markdown_path,
                                 .junit_path = junit_path,
                                 .rerun = gb_default_request(invocation),
                                 .rerun_options = &gb_typed,
                                 .program = invocation->argv[0]};
    gb_comparison_rules *rules = &request->rules;
    if (gb_find_decision_printer(invocation->format_name, &request->print) ||
        gb_read_percent("--threshold", threshold, &rules->threshold) ||
        gb_read_percent("--pass-below", pass_below, &rules->pass_below) ||
        gb_read_percent("--compile-threshold", compile_threshold, &rules->compile_threshold))
        return gb_failure();
    if (threshold && pass_below && rules->pass_below < rules->threshold)
        return gb_fail(GB_BAD_INPUT,
                       "--pass-below %s is less than the slowdown that --threshold %s allows",
                       pass_below, threshold);
    return GB_OK;
}

char *gb_typed_gate_options(const gb_invocation *invocation, const struct poptOption *more) {
    const struct poptOption *tables[] = {gb_suite_options, gb_measuring_options, gb_verdict_options,
                                         more, NULL};
    gb_list words = {.item_size = sizeof(char *)};
    for (size_t i = 0; tables[i]; i++)
        gb_add_typed_options(tables[i], "baseline, candidate, max-processes, check-only", &words);
    if (invocation->format_name)
        *(char **)gb_list_add(&words, NULL) =
            g_strdup_printf("--format=%s", invocation->format_name);
    *(char **)gb_list_add(&words, NULL) = g_strdup_printf("--db=%s", invocation->database);
    gb_list_add(&words, NULL);
    char *line = gb_shell_words(words.items);
    gb_free_texts(&words);
    return line;
}

gb_status gb_end_gate_command(const gb_invocation *invocation, gb_status status) {
    return gb_end_gate(markdown_path, junit_path, status, invocation->exit_status);
}
