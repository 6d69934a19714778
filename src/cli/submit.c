#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/shell.h"
#include "base/text.h"
#include "cli/run_options.h"
#include "cluster/merge.h"
#include "cluster/slurm.h"
#include "gate/side.h"
#include "run/devices.h"
#include "run/kernel_files.h"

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

static int task_count(const gb_array_job *job) {
    return job->shards ? job->shards : (int)job->nodes.count;
}

static gb_status choose_tasks(gb_array_job *job) {
    if (!shards == !nodes || gb_typed.shard)
        return gb_fail(GB_BAD_INPUT, "submit needs either --shards N or --nodes NAME,...");
    if (gb_read_count("shards", shards, 1, GB_MOST_SHARDS, &job->shards))
        return gb_failure();
    g_auto(GStrv) names = nodes ? gb_split_commas(nodes) : NULL;
    job->nodes.item_size = sizeof(char *);
    for (char **name = names; name && *name; name++)
        *(char **)gb_list_add(&job->nodes, NULL) = g_strdup(*name);
    for (size_t i = 0; i < job->nodes.count; i++) {
        const char *node = ((char **)job->nodes.items)[i];
        if (!*node || strchr(node, '['))
            return gb_fail(
                GB_BAD_INPUT,
                "--nodes takes each node's name; \"scontrol show hostnames\" spells out a range");
    }
    for (int task = 1; !only && task <= task_count(job); task++)
        gb_list_add(&job->tasks, &task);
    g_auto(GStrv) wanted = only ? gb_split_commas(only) : NULL;
    gb_status status = GB_OK;
    for (size_t i = 0; wanted && wanted[i] && !status; i++)
        status =
            gb_read_count("only", wanted[i], 1, task_count(job), gb_list_add(&job->tasks, NULL));
    return status;
}

static void add_options(gb_array_job *job, const char *name, const char *const *values) {
    for (; values && *values; values++)
        *(char **)gb_list_add(&job->options, NULL) = gb_format("%s%s", name, *values);
}

static gb_status check_options(const gb_array_job *job) {
    for (size_t i = 0; i < job->options.count; i++) {
        const char *option = ((char **)job->options.items)[i];
        if (strncmp(option, "--array", strlen("--array")) == 0 || strncmp(option, "-a", 2) == 0)
            return gb_fail(GB_BAD_INPUT, "the array is set by --shards, --nodes and --only");
        if (*option != '-')
            return gb_fail(
                GB_BAD_INPUT,
                "\"%s\" is no option of sbatch; write each as one word, such as --time=30", option);
    }
    return GB_OK;
}

/* A misspelling should not have to wait in the queue. */
static gb_status check_selection(const gb_invocation *invocation) {
    if (!gb_typed.choice.suites)
        return gb_fail(GB_BAD_INPUT,
                       "submit needs --suite; `gpubench list` shows the shipped ones");
    if (gb_check_device_names(gb_typed.devices ? gb_typed.devices : "all") ||
        gb_check_kernel_folder(gb_typed.kernel_folder, gb_typed.plugins))
        return gb_failure();
    gb_run_request request = gb_default_request(invocation);
    gb_list cases = {.item_size = sizeof(gb_planned_case)};
    gb_status status = gb_apply_options(&request)
                           ? gb_failure()
                           : gb_plan(request.algorithms, &request.choice, &cases);
    gb_plan_free(&cases);
    return status;
}

/* With --only, the earlier tasks' databases are merged too. */
static gb_status merge_tasks(gb_invocation *invocation, const gb_array_job *job) {
    gb_list paths = {.item_size = sizeof(char *)};
    for (int task = 1; task <= task_count(job); task++)
        *(char **)gb_list_add(&paths, NULL) = gb_task_database(job, task);
    gb_list_add(&paths, NULL);
    gb_merge_request request = {paths.items, invocation->database, job->batch, invocation->format};
    gb_status status = gb_merge(&request, stdout, &invocation->exit_status);
    gb_free_texts(&paths);
    return status;
}

/* Nodes that sbatch took have run, although it refused another. */
static gb_status submit_and_merge(gb_invocation *invocation, const gb_array_job *job) {
    gb_status status = gb_submit_job(job, waits);
    if (!waits || status == GB_BAD_INPUT || (status && job->shards))
        return status;
    if (status)
        fprintf(stderr, "gpubench: %s\n", gb_error_message());
    return merge_tasks(invocation, job);
}

static gb_status submit(gb_invocation *invocation) {
    gb_array_job job = {.label = gb_typed.label,
                        .tasks = {.item_size = sizeof(int)},
                        .options = {.item_size = sizeof(char *)}};
    add_options(&job, "--partition=", (const char *[]){partition, NULL});
    add_options(&job, "--gpus=", (const char *[]){gpus, NULL});
    add_options(&job, "", sbatch_options);
    add_options(&job, "", invocation->arguments);
    /* One process a node could not show that one of them is slow. */
    gb_typed.processes = gb_typed.processes || !nodes ? gb_typed.processes : "5";
    gb_list forwarded = gb_forwarded_options("case, variant, device, label");
    folder = folder ? folder : "results/jobs";
    char *here = getcwd(NULL, 0), *absolute = *folder == '/' || !here
                                                  ? gb_format("%s", folder)
                                                  : gb_format("%s/%s", here, folder);
    char *command = gb_side_command(
        &(gb_side){.options = forwarded.items, .filters = gb_typed_filters()}, NULL);
    job.folder = absolute;
    job.command = command;
    gb_choose_batch(&job, only);
    gb_status status = GB_OK;
    if (choose_tasks(&job) || check_options(&job) || check_selection(invocation) ||
        gb_find_array_size(&job) ||
        (is_dry ? gb_print_job(&job, stdout) : submit_and_merge(invocation, &job)))
        status = gb_failure();
    else if (!waits && !is_dry)
        fprintf(stderr, "gpubench: when the tasks have ended, merge the databases in %s\n",
                absolute);
    free(command);
    free(absolute);
    free(here);
    gb_free_texts(&forwarded);
    gb_free_texts(&job.options);
    gb_free_texts(&job.nodes);
    gb_list_free(&job.tasks);
    return status;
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
