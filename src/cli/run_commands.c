/* The commands that list, prepare and run cases. */
#include <signal.h>
#include <unistd.h>

#include "cli/command.h"
#include "gate/side.h"
#include "import/import.h"
#include "kernel/algorithm.h"
#include "measure/worker.h"
#include "plan/plan.h"
#include "results/store.h"
#include "run/cluster.h"
#include "run/devices.h"
#include "run/kernel_files.h"
#include "run/replay.h"
#include "run/resume.h"
#include "run/serve.h"
#include "run/tune.h"

static const char *out, *budget;

/* ---- devices, list, generate and kernels ---- */

static gb_status require_suite(const char *command) {
    return gb_options.choice.suites
               ? GB_OK
               : gb_fail(GB_BAD_INPUT, "%s needs --suite; `gpubench list` shows the shipped ones",
                         command);
}

static gb_status list_devices(gb_invocation *invocation) {
    return gb_describe_devices(&invocation->table);
}

static int wants_variants, wants_parameters;

static const struct poptOption list_options[] = {
    FLAG_OPTION("variants", wants_variants, "describe the variants instead"),
    FLAG_OPTION("parameters", wants_parameters,
                "describe the keys that --set and suites take instead"),
    OPTIONS_OF(gb_choice_options, NULL),
    POPT_TABLEEND,
};

static gb_status list_choice(gb_invocation *invocation) {
    gb_run_request request = gb_default_request(invocation);
    if (gb_apply_options(&request))
        return gb_failure();
    gb_listing listing = wants_parameters ? GB_LIST_PARAMETERS
                         : wants_variants ? GB_LIST_VARIANTS
                                          : GB_LIST_CASES;
    return gb_describe_choice(request.algorithms, &request.choice, listing, &invocation->table);
}

static const struct poptOption generate_options[] = {
    TEXT_OPTION("out", "DIR", out, "each case gets a folder here"),
    OPTIONS_OF(gb_choice_options, NULL),
    POPT_TABLEEND,
};

static gb_status generate(gb_invocation *invocation) {
    if (!gb_options.choice.suites || !out || !*out)
        return gb_fail(GB_BAD_INPUT, "generate needs --suite, and --out with a folder's name");
    gb_run_request request = gb_default_request(invocation);
    if (gb_apply_options(&request))
        return gb_failure();
    return gb_generate(request.algorithms, &request.choice, out, &invocation->table);
}

static const struct poptOption kernels_options[] = {
    TEXT_OPTION("out", "DIR", out, "write them here, for --kernels; without it they are listed"),
    POPT_TABLEEND,
};

static gb_status kernels(gb_invocation *invocation) {
    if (out && !*out)
        return gb_fail(GB_BAD_INPUT, "--out needs a folder's name");
    return gb_write_embedded_kernels(invocation->arguments, out, stdout);
}

static const struct poptOption new_options[] = {
    TEXT_OPTION("out", "FILE", out, "the suite (default: the source's name with .ini)"),
    POPT_TABLEEND,
};

static gb_status new_suite(gb_invocation *invocation) {
    if (invocation->argument_count == 0)
        return gb_fail(GB_BAD_INPUT, "new needs a .cu, .cl or .c file");
    return gb_write_new_suite(invocation->arguments[0], invocation->arguments[1], out);
}

/* ---- run and replay ---- */

static int resumes;
static gb_run run;

/* Only a gate gives these. */
static const struct poptOption side_options[] = {
    {"side", 0, POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, &gb_options.side, 0, NULL, NULL},
    {"compile-only", 0, POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, &gb_options.architecture, 0,
     NULL, NULL},
    POPT_TABLEEND,
};

static const struct poptOption run_options[] = {
    OPTIONS_OF(side_options, NULL),
    FLAG_OPTION(
        "resume", resumes,
        "complete RUN, or the newest unfinished run; with --suite, one like this if there is one"),
    OPTIONS_OF(gb_suite_options, NULL),
    OPTIONS_OF(gb_measuring_options, NULL),
    POPT_TABLEEND,
};

static void on_interrupt(int number) {
    static const char advice[] = "\ngpubench: the finished results are stored, and \"gpubench run "
                                 "--resume\" adds the rest\n";
    if (run.stored.store && write(STDERR_FILENO, advice, sizeof advice - 1) < 0)
        _exit(GB_EXIT_FAILED);
    signal(number, SIG_DFL);
    raise(number);
}

/* A shell ignores the signal for what it runs in the background, and that must stay so. */
static void explain_interrupts(void) {
    if (signal(SIGINT, on_interrupt) == SIG_IGN)
        signal(SIGINT, SIG_IGN);
}

static gb_status find_resumed(const gb_invocation *invocation, gb_run_request *request) {
    g_auto(gb_stored_run) named = {0};
    if (gb_store_open_run(invocation->database, invocation->arguments[0], &named))
        return gb_failure();
    request->resumed_id = named.id;
    return g_str_equal(gb_store_path(named.store), invocation->database)
               ? GB_OK
               : gb_fail(GB_BAD_INPUT, "with --suite, name the run's database by --db");
}

static gb_status execute(const gb_invocation *invocation, gb_run_request *request) {
    if (resumes && !request->choice.suites) {
        const char *format = invocation->format_name ? invocation->format_name : "table";
        return gb_restart_run(invocation->database, invocation->arguments[0],
                              gb_intern("%s --format=%s", gb_typed_options("", NULL), format),
                              &run);
    }
    request->devices = request->devices ? request->devices : request->architecture ? "cuda" : "all";
    request->resumes = resumes;
    request->may_lack_plugins = true;
    if (require_suite("run") || (invocation->argument_count && find_resumed(invocation, request)) ||
        gb_apply_options(request))
        return gb_failure();
    if (request->trouble && request->shard.count)
        return gb_fail(request->trouble,
                       "without all its plug-ins, this shard would get other shards' cases");
    if (!request->side)
        explain_interrupts();
    return gb_execute(request, &run);
}

static gb_status run_command(gb_invocation *invocation) {
    if (gb_options.side && gb_become_side())
        return gb_failure();
    if (invocation->argument_count && !resumes)
        return gb_fail_unexpected("run", invocation->arguments[0]);
    gb_run_request request = gb_default_request(invocation);
    gb_status status = execute(invocation, &request);
    status = status ? status : gb_print_results(run.stored, invocation->format, stdout);
    invocation->exit_status = run.exit_status;
    gb_close_run(&run.stored);
    return status && request.trouble == GB_FAILED ? gb_fail(GB_FAILED, "%s", gb_error_message())
                                                  : status;
}

static const struct poptOption replay_options[] = {
    OPTIONS_OF(side_options, NULL), OPTIONS_OF(gb_measuring_options, NULL), POPT_TABLEEND};

static gb_status replay(gb_invocation *invocation) {
    if (gb_options.side && gb_become_side())
        return gb_failure();
    if (invocation->argument_count == 0)
        return gb_fail(GB_BAD_INPUT, "replay needs a run; \"gpubench runs\" lists them");
    return gb_replay_and_judge(invocation->arguments[0], gb_default_request(invocation),
                               invocation->format, &invocation->exit_status);
}

/* ---- tune ---- */

enum { CONFIRMATIONS = 5 };

static int lists;

static const struct poptOption tune_options[] = {
    TEXT_OPTION("budget", "SECONDS", budget, "for all the searches (default: no limit)"),
    FLAG_OPTION("list", lists, "list the stored shapes, and search nothing"),
    OPTIONS_OF(gb_suite_options, "What to tune; --case, --variant and --device filter --list too:"),
    OPTIONS_OF(gb_measuring_options, NULL),
    POPT_TABLEEND,
};

static gb_status search(gb_invocation *invocation) {
    gb_run_request request = gb_default_request(invocation);
    request.devices = request.devices ? request.devices : "all";
    request.processes = CONFIRMATIONS;
    double seconds = INFINITY;
    if (require_suite("tune") || gb_read_seconds("budget", budget, &seconds) ||
        gb_read_count("processes", gb_options.typed.processes, 2, 1000, &request.processes) ||
        gb_apply_options(&request))
        return gb_failure();
    return gb_tune(&request, seconds, &invocation->table, &invocation->exit_status);
}

static gb_status tune(gb_invocation *invocation) {
    if (lists && (budget || gb_has_typed_other_than("case, variant, device")))
        return gb_fail(GB_BAD_INPUT, "--list takes only --case, --variant and --device");
    if (gb_options.typed.check_only || gb_options.label || gb_options.dump_folder ||
        gb_options.repro_folder || gb_options.is_untuned || gb_options.shapes_database)
        return gb_fail(GB_BAD_INPUT,
                       "tune times shapes and stores no run, so it takes none of "
                       "--check-only, --label, --dump, --repro, --untuned and --shapes");
    gb_selector selector = gb_typed_selector();
    return lists ? gb_describe_shapes(invocation->database, &selector, &invocation->table)
                 : search(invocation);
}

/* ---- submit ---- */

static const char *shards, *nodes, *only, *partition, *gpus;
static const char **sbatch_options;
static int waits, is_dry;

static const struct poptOption submit_options[] = {
    TEXT_OPTION("shards", "N", shards, "split the cases among this many tasks"),
    TEXT_OPTION("nodes", "NAME,...", nodes, "or run them all on each of these nodes"),
    TEXT_OPTION("only", "I,...", only, "submit just these tasks, counting from 1"),
    TEXT_OPTION("out", "DIR", out, "for the script, logs and databases (default: results/jobs)"),
    TEXT_OPTION("partition", "NAME", partition, "Slurm's partition"),
    TEXT_OPTION("gpus", "[TYPE:]N", gpus, "for each task"),
    LIST_OPTION("sbatch", "OPTION", sbatch_options,
                "any other option of sbatch; so are all words after --"),
    FLAG_OPTION("wait", waits, "wait for the tasks, and merge their databases"),
    FLAG_OPTION("dry-run", is_dry, "print the script and submit nothing"),
    OPTIONS_OF(gb_suite_options, "What each task runs:"),
    OPTIONS_OF(gb_measuring_options, NULL),
    POPT_TABLEEND,
};

static gb_status read_tasks(gb_submission *submission) {
    if (!shards == !nodes || gb_options.typed.shard)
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

static gb_status submit(gb_invocation *invocation) {
    g_autoptr(GPtrArray) all_options = gb_new_memory();
    if (partition)
        gb_keep_text(all_options, "--partition=%s", partition);
    if (gpus)
        gb_keep_text(all_options, "--gpus=%s", gpus);
    gb_keep_texts(all_options, sbatch_options);
    gb_keep_texts(all_options, invocation->arguments);
    /* One process a node could not show that one of them is slow. */
    gb_options.typed.processes =
        gb_options.typed.processes || !nodes ? gb_options.typed.processes : "5";
    g_auto(GStrv) node_names = nodes ? gb_split_commas(nodes) : NULL;
    g_autoptr(GArray) tasks = GB_ARRAY_OF(int);
    gb_run_request request = gb_default_request(invocation);
    gb_side task = {.options = gb_typed_options("case, variant, device, label", NULL),
                    .selector = gb_typed_selector(),
                    .run = &request};
    gb_submission submission = {.run = &request,
                                .command = gb_side_command(&task, NULL),
                                .folder = out ? out : "results/jobs",
                                .nodes = nodes ? node_names : (char *[]){NULL},
                                .only = tasks,
                                .options = all_options,
                                .is_dry_run = is_dry,
                                .waits = waits,
                                .format = invocation->format};
    if (read_tasks(&submission) || require_suite("submit") || gb_apply_options(&request))
        return gb_failure();
    return gb_submit(&submission, &invocation->exit_status);
}

static gb_status work(gb_invocation *invocation) {
    return gb_work(gb_algorithms, invocation->arguments[0]);
}

static gb_status answer(gb_invocation *invocation) {
    const gb_algorithm *const *algorithms = gb_algorithms;
    return gb_load_plugins(invocation->arguments, &algorithms) ? gb_failure()
                                                               : gb_serve_reference();
}

const gb_command gb_run_commands[] = {
    {"devices", "list the devices, and say why a backend is absent", .example = "--format json",
     .prints_results = true, .run = list_devices},
    {"list", "list the cases of a suite, the variants or the parameters",
     .example = "--suite kmeans --variants", .options = list_options, .prints_results = true,
     .run = list_choice},
    {"generate", "write the inputs of a suite's cases as files for other programs",
     .example = "--suite kmeans --size smoke --out cases", .options = generate_options,
     .prints_results = true, .run = generate},
    {"kernels", "list the embedded kernel sources, or write them out to start from",
     .example = "--out mine kmeans/fused.cl", .arguments = "[FILE|FOLDER...]",
     .most_arguments = INT_MAX, .options = kernels_options, .run = kernels},
    {"new", "write a suite for your kernel from its signature, with blanks to fill in",
     .example = "sgemm.cl", .arguments = "SOURCE [KERNEL]", .most_arguments = 2,
     .options = new_options, .run = new_suite},
    {"run", "check, time and store a suite's cases on the chosen devices",
     .example = "--suite kmeans --size smoke --device all --label before",
     .arguments = "[--resume [RUN]]", .most_arguments = 1, .options = run_options,
     .prints_results = true, .run = run_command},
    {"replay", "run a stored run again, and hold it to the same answers",
     .example = "latest --device cpu", .arguments = "RUN", .most_arguments = 1,
     .options = replay_options, .prints_results = true, .run = replay},
    {"tune", "find each variant's fastest launch shape, and store it for later runs",
     .example = "--suite kmeans --device cuda --budget 120", .options = tune_options,
     .prints_results = true, .run = tune},
    {"submit", "run a suite as a Slurm job array, in shards or on each of some nodes",
     .example = "--suite all --device cuda --shards 8 --gpus 1",
     .arguments = "[-- SBATCH_OPTION...]", .most_arguments = INT_MAX, .options = submit_options,
     .prints_results = true, .run = submit},
    {"worker", .run = work},
    {GB_REFERENCE_COMMAND, .run = answer},
    {0},
};
