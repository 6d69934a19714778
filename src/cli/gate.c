#include <stdlib.h>
#include <string.h>

#include "base/shell.h"
#include "base/text.h"
#include "cli/run_options.h"
#include "cli/stored_retry.h"
#include "cli/verdicts.h"
#include "gate/live.h"
#include "gate/replayed.h"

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

typedef struct {
    const gb_invocation *invocation;
    gb_side sides[GB_SIDES];
    gb_stored_run stored[GB_SIDES]; /* that the sides replay, with --baseline */
    char *names[GB_SIDES], *variants[GB_SIDES];
} live_gate;

static char *run_command(void *context, const json_t *row, int side) {
    return gb_side_command(&((live_gate *)context)->sides[side], row);
}

static gb_status reproduce(void *context, const json_t *row, int side, const char *folder) {
    return gb_side_reproduce(&((live_gate *)context)->sides[side], row, folder);
}

/* It cannot where the sides' own commands time nothing, or the cases have had all they can. */
static bool would_retry_help(const gb_decision *decision) {
    for (size_t i = 0; i < decision->count; i++) {
        const gb_pair *pair = decision->findings[i].pair;
        if (decision->findings[i].standing == GB_UNDECIDED && pair->is_timed &&
            pair->times[GB_CANDIDATE].count < GB_MOST_PROCESSES)
            return true;
    }
    return gb_typed.check_only && !retry_command;
}

static gb_status advise(void *context, gb_decision *decision) {
    const live_gate *self = context;
    const gb_invocation *invocation = self->invocation;
    if (!would_retry_help(decision))
        return GB_OK;
    /* A label or "latest" may by now be one of this gate's own runs. */
    char *program = baseline ? GB_SHELL_WORDS(invocation->argv[0], "gate", "--baseline",
                                              self->names[GB_BASELINE], "--candidate",
                                              self->names[GB_CANDIDATE])
                             : GB_SHELL_WORDS(invocation->argv[0], "gate");
    char *typed = gb_typed_gate_options(invocation, options);
    decision->command = retry_command ? gb_format("%s " GB_UNTIL_DECIDED, retry_command)
                                      : gb_format("%s %s " GB_UNTIL_DECIDED, program, typed);
    free(typed);
    free(program);
    return GB_OK;
}

static gb_status choose_replays(live_gate *self) {
    if (gb_open_stored_sides(self->invocation, baseline, candidate, self->stored))
        return gb_failure();
    for (int i = 0; i < GB_SIDES; i++) {
        gb_side *side = &self->sides[i];
        if (gb_variants_to_replay(self->stored[i], &side->filters, &self->variants[i]))
            return gb_failure();
        side->filters.variants = self->variants[i];
        side->replayed = self->names[i] = gb_full_run_name(self->stored[i]);
    }
    return GB_OK;
}

static gb_status check_replays(const live_gate *self, const gb_filters *filters) {
    for (int i = 0; i < GB_SIDES; i++)
        if (gb_check_replayed(self->stored[i], self->sides[i].pool, filters))
            return gb_failure();
    return GB_OK;
}

static gb_status measure_and_judge(gb_judge *judge, gb_live_limits limits) {
    gb_typed.recompile |= judge->rules.gates_compiling;
    gb_list forwarded = gb_forwarded_options(GB_SIDE_OPTIONS);
    char *typed = gb_shell_words((const char *const *)judge->invocation->argv);
    char *label =
        gb_format("%s%sbaseline", gb_typed.label ? gb_typed.label : "", gb_typed.label ? "-" : "");
    live_gate self = {.invocation = judge->invocation};
    for (int i = 0; i < GB_SIDES; i++)
        self.sides[i] = (gb_side){.role = gb_side_name(i),
                                  .command = commands[i] ? commands[i] : commands[GB_CANDIDATE],
                                  .options = forwarded.items,
                                  .filters = gb_typed_filters(),
                                  .shard = gb_typed.shard,
                                  .database = judge->invocation->database,
                                  .label = i == GB_BASELINE ? label
                                           : gb_typed.label ? gb_typed.label
                                                            : "candidate",
                                  .gate_command = typed};
    if (against)
        self.sides[GB_BASELINE].filters.variants = judge->rules.against = against;
    judge->rules.filters = gb_typed_filters();
    judge->rules.are_interleaved = true;
    judge->command_for = run_command;
    judge->reproduce = reproduce;
    judge->advise = advise;
    judge->context = &self;
    gb_comparison comparison = {0};
    gb_status status = GB_OK;
    if ((baseline && choose_replays(&self)) ||
        gb_gate_live(self.sides, &judge->rules, limits, &comparison) ||
        (baseline && check_replays(&self, &judge->rules.filters)) ||
        gb_judge_conclude(judge, &comparison))
        status = gb_failure();
    gb_comparison_free(&comparison);
    for (int i = 0; i < GB_SIDES; i++) {
        gb_side_close(&self.sides[i]);
        gb_store_close(self.stored[i].store);
        free(self.names[i]);
        free(self.variants[i]);
    }
    judge->context = NULL;
    free(label);
    free(typed);
    gb_free_texts(&forwarded);
    return status;
}

static gb_status gate_live(gb_invocation *invocation) {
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
    int processes = GB_GATE_PROCESSES, most = 0;
    double seconds = GB_GATE_SECONDS;
    gb_judge judge;
    gb_status status = GB_OK;
    if (gb_judge_open(invocation, &judge) || gb_read_seconds("budget", budget, &seconds) ||
        gb_read_count("processes", gb_typed.processes, 2, GB_MOST_PROCESSES, &processes) ||
        gb_read_count("max-processes", most_processes, 2, GB_MOST_PROCESSES, &most) ||
        measure_and_judge(&judge, (gb_live_limits){processes, seconds, most}))
        status = gb_failure();
    gb_judge_close(&judge);
    return status;
}

static gb_status choose_gate(gb_invocation *invocation) {
    bool is_live = commands[GB_BASELINE] || against;
    if (!baseline && !is_live)
        return gb_fail(GB_BAD_INPUT,
                       "gate needs --baseline RUN, --baseline-command CMD or --against VARIANT");
    if (candidate && !baseline)
        return gb_fail(GB_BAD_INPUT, "--candidate names a stored run, and goes with --baseline");
    if (is_live)
        return gate_live(invocation);
    bool would_measure = gb_has_typed_other_than(gb_typed.repro_folder
                                                     ? "case, variant, device, repro, plugin, input"
                                                     : "case, variant, device");
    if (commands[GB_CANDIDATE] || budget || most_processes || retry_command || would_measure)
        return gb_fail(GB_BAD_INPUT,
                       "--baseline and --candidate name stored runs, and nothing is measured; to "
                       "measure, use --baseline-command or --against");
    return gb_judge_stored(invocation, baseline, candidate);
}

static gb_status gate(gb_invocation *invocation) {
    return gb_judge_end(invocation, choose_gate(invocation));
}

const gb_command gb_gate_command = {
    .name = "gate",
    .summary = "fail on a wrong or slower result, against a stored run, a command or a variant",
    .options = options,
    .prints_results = true,
    .formats = GB_VERDICT_FORMATS,
    .run = gate,
};
