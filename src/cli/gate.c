#include <string.h>

#include "base/shell.h"
#include "base/text.h"
#include "cli/gate_options.h"
#include "cli/run_options.h"

static const char *baseline, *candidate, *commands[GB_SIDES], *against, *budget, *most_processes,
    *retry_command;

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
     "inconclusive cases get more processes until then (default: 60)", "SECONDS"},
    {"max-processes", 0, POPT_ARG_STRING, &most_processes, 0,
     "past the budget, cases that would not pass go on up to this many a side", "N"},
    {"retry-command", 0, POPT_ARG_STRING, &retry_command, 0,
     "for a script that starts a live gate: its own line, to print when undecided", "CMD"},
    GB_INCLUDE_OPTIONS(gb_verdict_options, NULL),
    GB_INCLUDE_OPTIONS(
        gb_suite_options,
        "What to measure live; --case, --variant and --device filter stored runs too:"),
    GB_INCLUDE_OPTIONS(gb_measuring_options, NULL),
    POPT_TABLEEND,
};

static gb_status check_live_options(void) {
    const gb_choice *choice = &gb_typed.choice;
    if (baseline && (against || choice->suites || choice->size || choice->sets || gb_typed.shard))
        return gb_fail(GB_BAD_INPUT, "with --baseline, the stored runs say what to measure, so it "
                                     "takes none of --against, --suite, --size, --set and --shard");
    if (!baseline && !choice->suites)
        return gb_fail(GB_BAD_INPUT,
                       "a live gate needs --suite; `gpubench list` shows the shipped ones");
    if (against && (strchr(against, ',') || strcasecmp(against, "all") == 0))
        return gb_fail(GB_BAD_INPUT, "--against takes one variant, not %s", against);
    if (gb_typed.kernel_folder && !against && !commands[GB_CANDIDATE])
        fputs("gpubench: --kernels applies to both sides; for one, put it in that side's command\n",
              stderr);
    return GB_OK;
}

static gb_status check_stored_options(void) {
    if (!baseline)
        return gb_fail(GB_BAD_INPUT,
                       "gate needs --baseline RUN, --baseline-command CMD or --against VARIANT");
    bool would_measure = gb_has_typed_other_than(gb_typed.repro_folder
                                                     ? "case, variant, device, repro, plugin, input"
                                                     : "case, variant, device");
    if (commands[GB_CANDIDATE] || budget || most_processes || retry_command || would_measure)
        return gb_fail(GB_BAD_INPUT,
                       "--baseline and --candidate name stored runs, and nothing is measured; to "
                       "measure, use --baseline-command or --against");
    return GB_OK;
}

static gb_status gate_live(gb_invocation *invocation, const gb_gate_request *request) {
    int processes = GB_GATE_PROCESSES, most = 0;
    double seconds = GB_GATE_SECONDS;
    if (gb_read_seconds("budget", budget, &seconds) ||
        gb_read_count("processes", gb_typed.processes, 2, GB_MOST_PROCESSES, &processes) ||
        gb_read_count("max-processes", most_processes, 2, GB_MOST_PROCESSES, &most))
        return gb_failure();
    gb_list forwarded = gb_forwarded_options(GB_SIDE_OPTIONS);
    g_autofree char *command = gb_shell_words((const char *const *)invocation->argv);
    gb_live_request live = {.commands = {commands[GB_BASELINE], commands[GB_CANDIDATE]},
                            .sides = {.options = forwarded.items,
                                      .shard = gb_typed.shard,
                                      .label = gb_typed.label,
                                      .gate_command = command},
                            .limits = {processes, seconds, most},
                            .check_only = gb_typed.check_only,
                            .retry_command = retry_command};
    gb_status status = gb_gate(request, &live, &invocation->exit_status);
    gb_free_texts(&forwarded);
    return status;
}

static gb_status choose_gate(gb_invocation *invocation) {
    bool is_live = commands[GB_BASELINE] || against;
    if (is_live && candidate && !baseline)
        return gb_fail(GB_BAD_INPUT, "--candidate names a stored run, and goes with --baseline");
    gb_gate_request request;
    if ((is_live ? check_live_options() : check_stored_options()) ||
        gb_read_gate_options(invocation, &request))
        return gb_failure();
    gb_typed.recompile |= is_live && request.rules.gates_compiling;
    g_autofree char *typed = gb_typed_gate_options(invocation, is_live ? options : NULL);
    request.options = typed;
    request.baseline = baseline;
    request.candidate = candidate;
    request.rules.against = against;
    return is_live ? gate_live(invocation, &request)
                   : gb_gate(&request, NULL, &invocation->exit_status);
}

static gb_status gate(gb_invocation *invocation) {
    return gb_end_gate_command(invocation, choose_gate(invocation));
}

const gb_command gb_gate_command = {
    .name = "gate",
    .summary = "fail on a wrong or slower result, against a stored run, a command or a variant",
    .options = options,
    .prints_results = true,
    .formats = GB_VERDICT_FORMATS,
    .run = gate,
};
