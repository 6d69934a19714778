#include <limits.h>

#include "base/text.h"
#include "cli/run_options.h"
#include "gate/side.h"
#include "run/slurm.h"

static const char *shards, *nodes, *only, *partition, *gpus, *folder;
static const char **sbatch_options;
static int waits, is_dry;

static const struct poptOption options[] = {
    {"shards", 0, POPT_ARG_STRING, &shards, 0, "split the cases among this many tasks", "N"},
    {"nodes", 0, POPT_ARG_STRING, &nodes, 0, "or run them all on each of these nodes", "NAME,..."},
    {"only", 0, POPT_ARG_STRING, &only, 0, "submit just these tasks, counting from 1", "I,..."},
    {"out", 0, POPT_ARG_STRING, &folder, 0,
     "for the script, logs and databases (default: results/jobs)", "DIR"},
    {"partition", 0, POPT_ARG_STRING, &partition, 0, "Slurm's partition", "NAME"},
    {"gpus", 0, POPT_ARG_STRING, &gpus, 0, "for each task", "[TYPE:]N"},
    {"sbatch", 0, POPT_ARG_ARGV, &sbatch_options, 0,
     "any other option of sbatch; so are all words after --", "OPTION"},
    {"wait", 0, POPT_ARG_NONE, &waits, 0, "wait for the tasks, and merge their databases", NULL},
    {"dry-run", 0, POPT_ARG_NONE, &is_dry, 0, "print the script and submit nothing", NULL},
    GB_INCLUDE_OPTIONS(gb_suite_options, "What each task runs:"),
    GB_INCLUDE_OPTIONS(gb_measuring_options, NULL),
    POPT_TABLEEND,
};

static gb_status read_tasks(gb_submission *submission) {
    if (!shards == !nodes || gb_typed.shard)
        return gb_fail(GB_BAD_INPUT, "submit needs either --shards N or --nodes NAME,...");
    if (gb_read_count("shards", shards, 1, GB_MOST_SHARDS, &submission->shards))
        return gb_failure();
    g_auto(GStrv) wanted = only ? gb_split_commas(only) : NULL;
    for (size_t i = 0; wanted && wanted[i]; i++) {
        int task = 0;
        if (gb_read_count("only", wanted[i], 1, gb_task_count(submission), &task))
            return gb_failure();
        g_array_append_val(submission->only, task);
    }
    return GB_OK;
}

static void add_options(GPtrArray *all, const char *name, const char *const *values) {
    for (; values && *values; values++)
        g_ptr_array_add(all, g_strdup_printf("%s%s", name, *values));
}

static gb_status submit(gb_invocation *invocation) {
    g_autoptr(GPtrArray) all_options = g_ptr_array_new_with_free_func(g_free);
    add_options(all_options, "--partition=", (const char *[]){partition, NULL});
    add_options(all_options, "--gpus=", (const char *[]){gpus, NULL});
    add_options(all_options, "", sbatch_options);
    add_options(all_options, "", invocation->arguments);
    /* One process a node could not show that one of them is slow. */
    gb_typed.processes = gb_typed.processes || !nodes ? gb_typed.processes : "5";
    gb_list forwarded = gb_forwarded_options("case, variant, device, label");
    g_autofree char *command = gb_side_command(
        &(gb_side){.options = forwarded.items, .selector = gb_typed_selector()}, NULL);
    gb_free_texts(&forwarded);
    g_auto(GStrv) node_names = nodes ? gb_split_commas(nodes) : NULL;
    g_autoptr(GArray) tasks = g_array_new(false, true, sizeof(int));
    gb_run_request run = gb_default_request(invocation);
    gb_submission submission = {.run = &run,
                                .has_plugins = gb_typed.plugins,
                                .command = command,
                                .folder = folder ? folder : "results/jobs",
                                .nodes = nodes ? node_names : (char *[]){NULL},
                                .only = tasks,
                                .options = all_options,
                                .is_dry_run = is_dry,
                                .waits = waits,
                                .format = invocation->format};
    if (read_tasks(&submission))
        return gb_failure();
    if (!gb_typed.choice.suites)
        return gb_fail(GB_BAD_INPUT,
                       "submit needs --suite; `gpubench list` shows the shipped ones");
    return gb_apply_options(&gb_typed, &run, NULL)
               ? gb_failure()
               : gb_submit(&submission, &invocation->exit_status);
}

const gb_command gb_submit_command = {
    .name = "submit",
    .summary = "run a suite as a Slurm job array, in shards or on each of some nodes",
    .arguments = "[-- SBATCH_OPTION...]",
    .most_arguments = INT_MAX,
    .options = options,
    .prints_results = true,
    .run = submit,
};
