#include <stdlib.h>
#include <strings.h>

#include "algorithms/list.h"
#include "base/host.h"
#include "cli/command.h"
#include "cli/selection.h"
#include "report/results.h"
#include "runner/plugins.h"
#include "runner/run.h"

static gb_run_request request = {.choice.size = "default", .devices = "all"};
static const char **plugins;
static int check_only, no_flush;
static const char *processes, *threads, *repetitions, *timeout, *measure_time;

static const struct poptOption options[] = {
    GB_CHOICE_OPTIONS(&request.choice, &plugins),
    {"device", 0, POPT_ARG_STRING, &request.devices, 0,
     "all (default), reference, cpu, opencl[:N|:NAME] or cuda[:N]", "DEVICE,..."},
    {"processes", 0, POPT_ARG_STRING, &processes, 0, "workers per measurement (default: 1)", "N"},
    {"threads", 0, POPT_ARG_STRING, &threads, 0, "of CPU devices (default: the allowed cores)",
     "N"},
    {"timeout", 0, POPT_ARG_STRING, &timeout, 0, "for each worker (default: 600)", "SECONDS"},
    {"measure-time", 0, POPT_ARG_STRING, &measure_time, 0,
     "each worker's budget for repetitions (default: 0.05, 0.3 or 1, by size)", "SECONDS"},
    {"repeat", 0, POPT_ARG_STRING, &repetitions, 0, "exactly this many repetitions, with no budget",
     "N"},
    {"no-flush", 0, POPT_ARG_NONE, &no_flush, 0, "leave the cache warm between repetitions", NULL},
    {"check-only", 0, POPT_ARG_NONE, &check_only, 0, "check every iteration and time nothing",
     NULL},
    {"label", 0, POPT_ARG_STRING, &request.label, 0, "a name to find the run by", "TEXT"},
    {"dump", 0, POPT_ARG_STRING, &request.dump_folder, 0, "write the outputs as .npy files", "DIR"},
    {"kernels", 0, POPT_ARG_STRING, &request.kernel_folder, 0,
     "files here replace the embedded kernels of the same name", "DIR"},
    POPT_TABLEEND,
};

/* Both leave the value alone when the option was not given. */
static gb_status read_seconds(const char *option, const char *text, double *value) {
    const double most = 1e7;
    char *end = NULL;
    *value = text ? strtod(text, &end) : *value;
    if (text && (*end || !(*value > 0 && *value <= most)))
        return gb_fail(GB_BAD_INPUT, "--%s takes seconds above 0 and up to %.0f, not \"%s\"",
                       option, most, text);
    return GB_OK;
}

static gb_status read_count(const char *option, const char *text, int most, int *value) {
    char *end = NULL;
    long count = text ? strtol(text, &end, 10) : *value;
    if (text && (*end || count < 1 || count > most))
        return gb_fail(GB_BAD_INPUT, "--%s takes a whole number from 1 to %d, not \"%s\"", option,
                       most, text);
    *value = (int)count;
    return GB_OK;
}

static gb_status complete_request(const gb_invocation *invocation) {
    if (!request.choice.suites)
        return gb_fail(GB_BAD_INPUT, "run needs --suite; `gpubench list` shows the shipped ones");
    const char *size = request.choice.size;
    request.algorithms = gb_algorithms;
    request.database = invocation->database;

    request.argv = invocation->argv;
    request.processes = 1;
    request.limits = (gb_process_limits){.threads = gb_host_cores(), .timeout = 600};
    request.rules = (gb_timing_rules){.check_only = check_only,
                                      .flushes_cache = !no_flush,
                                      .budget = strcasecmp(size, "smoke") == 0  ? 0.05
                                                : strcasecmp(size, "full") == 0 ? 1
                                                                                : 0.3};
    if (gb_load_plugins(plugins, &request.algorithms) ||
        read_count("processes", processes, 1000, &request.processes) ||
        read_count("threads", threads, 1024, &request.limits.threads) ||
        read_count("repeat", repetitions, 100000, &request.rules.repetitions) ||
        read_seconds("timeout", timeout, &request.limits.timeout))
        return gb_failure();
    return read_seconds("measure-time", measure_time, &request.rules.budget);
}

static int exit_status_of(const gb_run *run, gb_status status) {
    const size_t *counts = run->counts;
    if (counts[GB_RESULT_WRONG])
        return GB_EXIT_WRONG;
    if (status == GB_BAD_INPUT)
        return GB_EXIT_USAGE;
    bool has_failed = status || counts[GB_RESULT_BUILD_FAILED] || counts[GB_RESULT_CRASHED] ||
                      counts[GB_RESULT_TIMEOUT];
    return has_failed || counts[GB_RESULT_OK] == 0 ? GB_EXIT_FAILED : GB_EXIT_OK;
}

static gb_status run_command(gb_invocation *invocation) {
    if (complete_request(invocation))
        return gb_failure();
    gb_run run;
    gb_status status = gb_execute(&request, &run);
    if (!run.store)
        return status;
    invocation->exit_status = exit_status_of(&run, status);
    /* A run that was cut short stays unfinished, with all that it had measured. */
    if (!status && (gb_store_end_run(run.store, run.id, invocation->exit_status) ||
                    gb_print_results(run.store, run.id, invocation->format, stdout)))
        status = gb_failure();
    gb_store_close(run.store);
    return status;
}

const gb_command gb_run_command = {
    .name = "run",
    .summary = "check, time and store a suite's cases on the chosen devices",
    .options = options,
    .prints_results = true,
    .run = run_command,
};
