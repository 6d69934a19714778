/* The commands that judge runs. */
#include "cli/command.h"
#include "gate/gate.h"

/* ---- What compare and gate share ---- */

static const char *threshold, *pass_below, *compile_threshold, *expect_path, *markdown_path,
    *junit_path;
static int is_strict;

#define VERDICT_FORMATS "table (default), json, csv, markdown or junit"

static const struct poptOption verdict_options[] = {
    TEXT_OPTION("threshold", "PERCENT", threshold,
                "the slowdown to allow, where the suite sets none (default: 2)"),
    TEXT_OPTION("pass-below", "PERCENT", pass_below,
                "exit with 0 only if every case is shown to be less slow than this (default: 10, "
                "or twice the "
                "threshold)"),
    TEXT_OPTION("compile-threshold", "PERCENT", compile_threshold,
                "gate compile times too, allowing this much"),
    FLAG_OPTION("strict", is_strict, "lower --pass-below to the threshold"),
    TEXT_OPTION("expect", "FILE", expect_path, "known failures, a pattern on each line"),
    TEXT_OPTION("markdown", "FILE", markdown_path, "also write a pull request's comment"),
    TEXT_OPTION("junit", "FILE", junit_path, "also write JUnit XML"),
    POPT_TABLEEND,
};

/* All of the request but its stored runs and its options. */
static gb_status read_gate_options(const gb_invocation *invocation, gb_gate_request *request) {
    *request = (gb_gate_request){.rules = {.selector = gb_typed_selector(),
                                           .threshold = GB_DEFAULT_THRESHOLD,
                                           .has_pass_below = pass_below,
                                           .is_strict = is_strict,
                                           .gates_compiling = compile_threshold},
                                 .run = gb_default_request(invocation),
                                 .expect_path = expect_path,
                                 .markdown_path = markdown_path,
                                 .junit_path = junit_path};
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

/* The request's options, with those of a further table if there is one. */
static const char *typed_gate_options(const gb_invocation *invocation,
                                      const struct poptOption *more) {
    const char *format = invocation->format_name,
               *options =
                   gb_typed_options("baseline, candidate, max-processes, check-only",
                                    (const struct poptOption *[]){verdict_options, more, NULL});
    options = gb_join(options, " ", format ? GB_QUOTED(gb_intern("--format=%s", format)) : "");
    return gb_join(options, " ", GB_QUOTED(gb_intern("--db=%s", invocation->database)));
}

/* ---- compare ---- */

static const struct poptOption compare_options[] = {
    OPTIONS_OF(verdict_options, NULL),
    FILTER_OPTIONS,
    POPT_TABLEEND,
};

static gb_status compare_runs(gb_invocation *invocation) {
    if (invocation->argument_count < 2)
        return gb_fail(GB_BAD_INPUT, "compare needs two runs; \"gpubench runs\" lists them");
    gb_gate_request request;
    if (read_gate_options(invocation, &request))
        return gb_failure();
    request.options = typed_gate_options(invocation, NULL);
    if (invocation->argument_count == 2) {
        request.baseline = invocation->arguments[0];
        request.candidate = invocation->arguments[1];
        return gb_gate(&request, &invocation->exit_status);
    }
    if (request.markdown_path || request.junit_path)
        return gb_fail(GB_BAD_INPUT, "--markdown and --junit go with two runs");
    if (invocation->format_name && gb_parse_format(invocation->format_name, &invocation->format))
        return gb_failure();
    return gb_compare_nodes(&request, invocation->arguments, invocation->argument_count,
                            invocation->format, &invocation->exit_status);
}

static gb_status compare(gb_invocation *invocation) {
    gb_status status = compare_runs(invocation);
    return gb_end_gate(markdown_path, junit_path, status, invocation->exit_status);
}

/* ---- gate ---- */

static const char *baseline, *candidate, *commands[GB_SIDES], *against, *budget, *most_processes,
    *retry_command;
static int bisects;

static const struct poptOption gate_options[] = {
    TEXT_OPTION("baseline", "RUN", baseline, "gate against this stored run"),
    TEXT_OPTION("candidate", "RUN", candidate, "the stored run to judge (default: latest)"),
    TEXT_OPTION("baseline-command", "CMD", commands[GB_BASELINE],
                "gate live against the gpubench that this shell command starts"),
    TEXT_OPTION("candidate-command", "CMD", commands[GB_CANDIDATE],
                "the gpubench to judge (default: this one)"),
    TEXT_OPTION("against", "VARIANT", against, "gate live against another variant"),
    TEXT_OPTION(
        "budget", "SECONDS", budget,
        "inconclusive cases get more processes until then (default: 1 a case, at least 12)"),
    TEXT_OPTION("max-processes", "N", most_processes,
                "past the budget, cases that would not pass go on up to this many a side (default: "
                "20, or --processes)"),
    TEXT_OPTION("retry-command", "CMD", retry_command,
                "for a script that starts a live gate: its own line, to print when undecided"),
    TEXT_OPTION("compile-only", "ARCH", gb_options.architecture,
                "run nothing, and compare the CUDA kernels' machine code for a GPU such as sm_90"),
    FLAG_OPTION("bisect", bisects, "exit as `git bisect run` expects: 0 good, 1 bad, 125 unknown"),
    OPTIONS_OF(verdict_options, NULL),
    OPTIONS_OF(gb_suite_options,
               "What to measure live; --case, --variant and --device filter stored runs too:"),
    OPTIONS_OF(gb_measuring_options, NULL),
    POPT_TABLEEND,
};

static gb_status check_compile_only(void) {
    if (!commands[GB_BASELINE] || baseline || against)
        return gb_fail(GB_BAD_INPUT,
                       "--compile-only compares two commands, so it needs "
                       "--baseline-command, and takes neither --baseline nor --against");
    if (budget || most_processes || threshold || pass_below || compile_threshold || is_strict ||
        gb_has_typed_other_than("suite, size, set, shard, case, variant, input, plugin, kernels, "
                                "threads, timeout, repro"))
        return gb_fail(GB_BAD_INPUT, "--compile-only uses no device and times nothing, so it takes "
                                     "no options for those");
    gb_options.repro_folder = NULL;
    return GB_OK;
}

static gb_status check_live_options(void) {
    const gb_choice *choice = &gb_options.choice;
    if (baseline &&
        (against || choice->suites || choice->size || choice->sets || gb_options.typed.shard))
        return gb_fail(GB_BAD_INPUT, "with --baseline, the stored runs say what to measure, so it "
                                     "takes none of --against, --suite, --size, --set and --shard");
    if (!baseline && !choice->suites)
        return gb_fail(GB_BAD_INPUT,
                       "a live gate needs --suite; `gpubench list` shows the shipped ones");
    if (against && (strchr(against, ',') || strcasecmp(against, "all") == 0))
        return gb_fail(GB_BAD_INPUT, "--against takes one variant, not %s", against);
    if (gb_options.kernel_folder && !against && !commands[GB_CANDIDATE])
        fputs("gpubench: --kernels applies to both sides; for one, put it in that side's command\n",
              stderr);
    return GB_OK;
}

static gb_status check_stored_options(void) {
    if (!baseline)
        return gb_fail(GB_BAD_INPUT,
                       "gate needs --baseline RUN, --baseline-command CMD or --against VARIANT");
    bool would_measure = gb_has_typed_other_than(gb_options.repro_folder
                                                     ? "case, variant, device, repro, plugin, input"
                                                     : "case, variant, device");
    if (commands[GB_CANDIDATE] || budget || most_processes || retry_command || would_measure)
        return gb_fail(GB_BAD_INPUT,
                       "--baseline and --candidate name stored runs, and nothing is measured; to "
                       "measure, use --baseline-command or --against");
    return GB_OK;
}

/* The budget is the default one. */
static gb_status read_live_options(double seconds, gb_gate_request *request) {
    gb_live_limits *limits = &request->limits;
    int least = GB_LEAST_PAIRS, most = gb_options.typed.processes ? 0 : GB_MOST_LATE_PAIRS;
    limits->budget = seconds;
    if (gb_read_seconds("budget", budget, &limits->budget) ||
        gb_read_seconds("measure-time", gb_options.typed.measure_time, &limits->slice) ||
        gb_read_count("repeat", gb_options.typed.repetitions, 1, 100000, &limits->repetitions) ||
        gb_read_count("processes", gb_options.typed.processes, 2, GB_MOST_PROCESSES, &least) ||
        gb_read_count("max-processes", most_processes, 2, GB_MOST_PROCESSES, &most))
        return gb_failure();
    limits->sampling = (gb_sampling){least, most};
    request->is_live = true;
    /* A side gets these in other ways. */
    request->side_options =
        gb_typed_options("case, variant, device, shard, processes, label, repro", NULL);
    return GB_OK;
}

/* Until then a failure is the command line's, and after it perhaps the commit's. */
static bool has_started;

static gb_status choose_gate(gb_invocation *invocation) {
    bool is_live = commands[GB_BASELINE] || against;
    if (is_live && candidate && !baseline)
        return gb_fail(GB_BAD_INPUT, "--candidate names a stored run, and goes with --baseline");
    gb_gate_request request;
    if ((gb_options.architecture && check_compile_only()) ||
        (is_live ? check_live_options() : check_stored_options()) ||
        read_gate_options(invocation, &request))
        return gb_failure();
    gb_options.typed.recompile |= is_live && request.rules.gates_compiling;
    request.options = typed_gate_options(invocation, is_live ? gate_options : NULL);
    request.baseline = baseline;
    request.candidate = candidate;
    request.bisects = bisects;
    request.rules.against = against;
    request.rules.compiles_only = gb_options.architecture;
    request.retry_command = retry_command;
    memcpy(request.commands, commands, sizeof commands);
    if (is_live && read_live_options(0, &request))
        return gb_failure();
    has_started = true;
    return gb_gate(&request, &invocation->exit_status);
}

static gb_status gate(gb_invocation *invocation) {
    gb_status status = choose_gate(invocation);
    status = gb_end_gate(markdown_path, junit_path, status, invocation->exit_status);
    if (status && bisects && has_started && !invocation->exit_status)
        invocation->exit_status = GB_BISECT_SKIP;
    return status;
}

/* ---- calibrate and history ---- */

static const struct poptOption calibrate_options[] = {
    TEXT_OPTION("threshold", "PERCENT", threshold, "that the gates would have (default: 2)"),
    TEXT_OPTION("budget", "SECONDS", budget, "for measuring (default: 60)"),
    OPTIONS_OF(gb_suite_options, "What to measure (default: reading memory):"),
    OPTIONS_OF(gb_measuring_options, NULL),
    POPT_TABLEEND,
};

static gb_status calibrate(gb_invocation *invocation) {
    gb_choice *choice = &gb_options.choice;
    if (!choice->suites) {
        choice->suites = "ceilings";
        choice->size = choice->size ? choice->size : "smoke";
        choice->case_glob = choice->case_glob ? choice->case_glob : "*/probe=read*";
    }
    const double seconds = 60;
    gb_gate_request request;
    if (read_gate_options(invocation, &request) || read_live_options(seconds, &request))
        return gb_failure();
    return gb_calibrate(request, invocation->format, stdout);
}

static const char *last;
static int changes_only;

static const struct poptOption history_options[] = {
    FILTER_OPTIONS,
    TEXT_OPTION("threshold", "PERCENT", threshold, "the least change to report (default: 2)"),
    TEXT_OPTION("last", "N", last, "runs of each case to look at (default: 100)"),
    FLAG_OPTION("changes", changes_only, "only the runs at which a change ends"),
    FLAG_OPTION("strict", is_strict, "exit with 1 if a case ends slower than its best"),
    POPT_TABLEEND,
};

static gb_status history(gb_invocation *invocation) {
    gb_history_request request = {.selector = gb_typed_selector(),
                                  .threshold = GB_DEFAULT_THRESHOLD,
                                  .changes_only = changes_only,
                                  .format = invocation->format};
    int runs = 100;
    if (gb_read_percent("--threshold", threshold, &request.threshold) ||
        gb_read_count("last", last, 1, 1000, &runs))
        return gb_failure();
    request.last = runs;
    bool is_slower = false;
    gb_status status = gb_print_histories(invocation->database, &request, &is_slower);
    invocation->exit_status = is_slower && is_strict ? GB_EXIT_WRONG : GB_EXIT_OK;
    return status;
}

const gb_command gb_gate_commands[] = {
    {"compare", "say what is wrong, slower or faster in a stored run than in others",
     .example = "before after", .arguments = "BASELINE CANDIDATE | RUN RUN RUN...",
     .most_arguments = INT_MAX, .options = compare_options, .prints_results = true,
     .formats = VERDICT_FORMATS, .run = compare},
    {"gate", "fail on a wrong or slower result, against a stored run, a command or a variant",
     .example = "--suite kmeans --device cuda --baseline-command old/gpubench",
     .options = gate_options, .prints_results = true, .formats = VERDICT_FORMATS, .run = gate},
    {"calibrate", "measure this machine's false alarms, and the settings that a gate needs here",
     .example = "--suite kmeans --size smoke --device cpu --budget 120",
     .options = calibrate_options, .prints_results = true, .run = calibrate},
    {"history", "follow cases over runs and commits, and find steps and creep",
     .example = "--case 'kmeans/*' --changes", .options = history_options, .prints_results = true,
     .run = history},
    {0},
};
