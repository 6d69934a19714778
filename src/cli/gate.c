#include <stdlib.h>
#include <string.h>

#include "base/shell.h"
#include "base/text.h"
#include "cli/run_options.h"
#include "cli/verdicts.h"
#include "gate/live.h"

static const char *baseline, *candidate, *commands[GB_SIDES], *against, *budget;

static const struct poptOption options[] = {
    {"baseline", 0, POPT_ARG_STRING, &baseline, 0, "gate against this stored run", "RUN"},
    {"candidate", 0, POPT_ARG_STRING, &candidate, 0, "the stored run to judge (default: latest)",
     "RUN"},
    {"baseline-command", 0, POPT_ARG_STRING, &commands[GB_BASELINE], 0,
     "gate live against the gpubench that this shell command starts", "CMD"},
    {"candidate-command", 0, POPT_ARG_STRING, &commands[GB_CANDIDATE], 0,
     "the gpubench to judge (default: this one)", "CMD"},
    {"against", 0, POPT_ARG_STRING, &against, 0, "gate live against another variant", "VARIANT"},
    {"budget", 0, POPT_ARG_STRING, &budget, 0,
     "undecided cases get more processes until then (default: 60)", "SECONDS"},
    GB_INCLUDE_OPTIONS(gb_verdict_options, NULL),
    GB_INCLUDE_OPTIONS(
        gb_suite_options,
        "What to measure live; --case, --variant and --device filter stored runs too:"),
    GB_INCLUDE_OPTIONS(gb_measuring_options, NULL),
    POPT_TABLEEND,
};

static char *run_command(void *sides, const json_t *row, int side) {
    return gb_side_command((gb_side *)sides + side, row);
}

static gb_status reproduce(void *sides, const json_t *row, int side, const char *folder) {
    return gb_side_reproduce((gb_side *)sides + side, row, folder);
}

static gb_status measure_and_judge(gb_judge *judge, gb_live_limits limits) {
    gb_typed.recompile |= judge->rules.gates_compiling;
    gb_list forwarded = gb_forwarded_options(GB_SIDE_OPTIONS);
    char *typed = gb_shell_words((const char *const *)judge->invocation->argv);
    char *label =
        gb_format("%s%sbaseline", gb_typed.label ? gb_typed.label : "", gb_typed.label ? "-" : "");
    gb_side sides[GB_SIDES];
    for (int i = 0; i < GB_SIDES; i++)
        sides[i] = (gb_side){.role = i == GB_BASELINE ? "baseline" : "candidate",
                             .command = commands[i] ? commands[i] : commands[GB_CANDIDATE],
                             .options = forwarded.items,
                             .filters = gb_typed_filters(),
                             .shard = gb_typed.shard,
                             .database = judge->invocation->database,
                             .label = i == GB_BASELINE ? label
                                      : gb_typed.label ? gb_typed.label
                                                       : "candidate",
                             .gate_command = typed};
    if (against) {
        sides[GB_BASELINE].filters.variants = judge->rules.against = against;
        judge->rules.filters.variants = gb_typed.choice.variants;
    }
    judge->rules.are_interleaved = true;
    judge->command_for = run_command;
    judge->reproduce = reproduce;
    judge->context = sides;
    gb_comparison comparison;
    gb_status status = gb_gate_live(sides, &judge->rules, limits, &comparison);
    if (!status)
        status = gb_judge_conclude(judge, &comparison);
    gb_comparison_free(&comparison);
    gb_side_close(&sides[GB_BASELINE]);
    gb_side_close(&sides[GB_CANDIDATE]);
    judge->context = NULL;
    free(label);
    free(typed);
    gb_free_texts(&forwarded);
    return status;
}

static gb_status gate_live(gb_invocation *invocation) {
    if (!gb_typed.choice.suites)
        return gb_fail(GB_BAD_INPUT,
                       "a live gate needs --suite; `gpubench list` shows the shipped ones");
    if (against && (strchr(against, ',') || strcmp(against, "all") == 0))
        return gb_fail(GB_BAD_INPUT, "--against takes one variant, not %s", against);
    if (gb_typed.kernel_folder && !against && !commands[GB_CANDIDATE])
        fputs("gpubench: --kernels applies to both sides; for one, put it in that side's command\n",
              stderr);
    int processes = GB_GATE_PROCESSES;
    double seconds = GB_GATE_SECONDS;
    gb_judge judge;
    gb_status status = GB_OK;
    if (gb_judge_open(invocation, &judge) || gb_read_seconds("budget", budget, &seconds) ||
        gb_read_count("processes", gb_typed.processes, 2, 1000, &processes) ||
        measure_and_judge(&judge, (gb_live_limits){processes, seconds}))
        status = gb_failure();
    gb_judge_close(&judge);
    return status;
}

static gb_status gate(gb_invocation *invocation) {
    bool is_live = commands[GB_BASELINE] || against;
    if (!baseline && !is_live)
        return gb_fail(GB_BAD_INPUT,
                       "gate needs --baseline RUN, --baseline-command CMD or --against VARIANT");
    if (is_live && !baseline && !candidate)
        return gate_live(invocation);
    bool would_measure = gb_has_typed_other_than(gb_typed.repro_folder
                                                     ? "case, variant, device, repro, plugin, input"
                                                     : "case, variant, device");
    if (is_live || commands[GB_CANDIDATE] || budget || would_measure)
        return gb_fail(GB_BAD_INPUT,
                       "--baseline and --candidate name stored runs, and nothing is measured; to "
                       "measure, use --baseline-command or --against alone");
    return gb_judge_stored(invocation, baseline, candidate);
}

const gb_command gb_gate_command = {
    .name = "gate",
    .summary = "fail on a wrong or slower result, against a stored run, a command or a variant",
    .options = options,
    .prints_results = true,
    .formats = GB_VERDICT_FORMATS,
    .run = gate,
};
