/* The commands that a gate prints: to run a failure again, and to decide what is undecided. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "gate/gate.h"
#include "run/resume.h"

/* What makes a live gate go on until it has decided. */
#define UNTIL_DECIDED "--max-processes=1000"

const char *gb_full_run_name(gb_stored_run run) {
    g_autofree char *path = realpath(gb_store_path(run.store), NULL);
    const char *file = path ? path : gb_store_path(run.store);
    /* Without a dot it would be taken for a label. */
    return gb_intern("%s%s:%" PRId64, strchr(file, '.') ? "" : "/.", file, run.id);
}

/* NULL if nothing can run it. */
static const char *replay_one(const gb_gate_request *request, gb_stored_run run,
                              const gb_measurement_record *row) {
    if (row->origin == GB_ORIGIN_TOOL)
        return *row->command ? row->command : NULL;
    const char *command = GB_QUOTED(*request->run.argv, "replay", gb_intern("%" PRId64, run.id),
                                    "--db", gb_store_path(run.store), "--case", row->problem.name,
                                    "--variant", row->variant, "--device", row->device->id);
    g_auto(GStrv) plugins = gb_plugins_of(row);
    for (char **plugin = plugins; *plugin; plugin++)
        command = gb_join(command, " --plugin ", GB_QUOTED(*plugin));
    return command;
}

/* None helps where the sides' own commands time nothing, or the cases have had all they can. */
static const char *retry_live(const gb_gate_request *request, const gb_comparison *decided,
                              const gb_side *sides) {
    bool would_help = request->run.typed.check_only && !request->retry_command;
    GB_EACH_PAIR (pair, decided)
        would_help |= pair->standing == GB_UNDECIDED && pair->is_timed &&
                      pair->times[GB_CANDIDATE].count < GB_MOST_PROCESSES;
    if (!would_help || request->retry_command)
        return would_help ? gb_intern("%s " UNTIL_DECIDED, request->retry_command) : NULL;
    /* A label or "latest" may by now be one of this gate's own runs. */
    const char *start = request->baseline ? GB_QUOTED(*request->run.argv, "gate", "--baseline",
                                                      sides[GB_BASELINE].replayed, "--candidate",
                                                      sides[GB_CANDIDATE].replayed)
                                          : GB_QUOTED(*request->run.argv, "gate");
    return gb_intern("%s %s " UNTIL_DECIDED, start, request->options);
}

/* Whether a candidate just like the stored baseline would pass against it. */
static bool is_baseline_enough(const gb_comparison *decided) {
    GB_EACH_PAIR (pair, decided) {
        gb_times times = pair->times[GB_BASELINE];
        if (pair->standing == GB_UNDECIDED && pair->ratio.outcome != GB_NEW &&
            (times.count < 2 ||
             !gb_ratio_passes(gb_ratio_of(times, times, pair->rules), pair->rules)))
            return false;
    }
    return true;
}

/* Today's build must not stand in for the one that made the run: both sides would be the same. */
static const char *side_command(gb_comparison *decided, int side, const char *program) {
    if (program)
        return GB_QUOTED(program);
    const char *variable = side == GB_BASELINE ? "BASELINE" : "CANDIDATE";
    GB_REMARK(decided,
              "The program, a plug-in, a library or a module of the %s is not here as it was. Set "
              "%s to a command that "
              "starts %s, with its --plugin options.",
              gb_side_names[side], variable,
              gb_join("that build", ", of commit ", decided->records[side].working_commit));
    return gb_intern("\"${%s:?}\"", variable);
}

static const char *name_of(const gb_gate_request *request, gb_stored_run run) {
    return g_str_equal(gb_store_path(run.store), request->run.database)
               ? gb_intern("%" PRId64, run.id)
               : GB_QUOTED(gb_full_run_name(run));
}

static const char *retry_stored(const gb_gate_request *request, gb_comparison *decided) {
    const gb_run_record *old = &decided->records[GB_BASELINE],
                        *new = &decided->records[GB_CANDIDATE];
    if (g_array_index(decided->pairs, gb_pair, 0).row->origin == GB_ORIGIN_TOOL) {
        GB_REMARK(decided,
                  "Each imported file is one process, so import more files: about %zu a side.",
                  decided->processes);
        return NULL;
    }
    if (g_str_equal(old->uuid, new->uuid))
        return NULL;
    if (g_str_equal(old->role, "baseline") && g_str_equal(new->role, "candidate") &&
        g_str_equal(old->command, new->command) && gb_ran_on_this_host(new) && !new->check_only)
        return gb_intern("%s %s " UNTIL_DECIDED, new->command, request->options);
    const char *old_program = gb_stored_program(old, decided->measurements[GB_BASELINE]),
               *new_program = gb_stored_program(new, decided->measurements[GB_CANDIDATE]);
    const char *timing = old->check_only || new->check_only
                             ? gb_intern(" --measure-time=%g", new->measure_seconds)
                             : "";
    const char *gate = gb_intern("%s gate --baseline %s", GB_QUOTED(*request->run.argv),
                                 name_of(request, decided->runs[GB_BASELINE]));
    const char *candidate = name_of(request, decided->runs[GB_CANDIDATE]);
    gb_selector selector = request->rules.selector;
    if (!old_program && new_program && is_baseline_enough(decided))
        return gb_intern("%s replay %s %s --processes=%zu%s >&2 && %s %s", new_program, candidate,
                         GB_QUOTED("--case", selector.case_glob ? selector.case_glob : "*",
                                   "--variant", selector.variants ? selector.variants : "all",
                                   "--db", request->run.database),
                         decided->processes, timing, gate, request->options);
    const char *first = side_command(decided, GB_BASELINE, old_program);
    return gb_intern(
        "%s --candidate %s --baseline-command %s --candidate-command %s %s%s " UNTIL_DECIDED, gate,
        candidate, first, side_command(decided, GB_CANDIDATE, new_program), request->options,
        timing);
}

void gb_add_commands(const gb_gate_request *request, gb_comparison *decided, const gb_side *sides) {
    if (decided->processes)
        decided->command =
            request->is_live ? retry_live(request, decided, sides) : retry_stored(request, decided);
    GB_EACH_PAIR (pair, decided) {
        int side = pair->new ? GB_CANDIDATE : GB_BASELINE;
        if (pair->standing == GB_UNDECIDED)
            pair->command = decided->command;
        else if (pair->standing != GB_PASSED && !pair->is_unrun)
            pair->command = request->is_live ? gb_side_command(&sides[side], pair->row)
                                             : replay_one(request, decided->runs[side], pair->row);
    }
}
