#include "cli/run_options.h"

#include <stdlib.h>
#include <strings.h>

#include "algorithms/list.h"
#include "base/host.h"
#include "base/text.h"
#include "run/preflight.h"

gb_run_options gb_typed;

#define TEXT(name, field, help, value)                                                             \
    { name, 0, POPT_ARG_STRING, &gb_typed.field, 0, help, value }
#define LIST(name, field, help, value)                                                             \
    { name, 0, POPT_ARG_ARGV, &gb_typed.field, 0, help, value }
#define FLAG(name, field, help)                                                                    \
    { name, 0, POPT_ARG_NONE, &gb_typed.field, 0, help, NULL }

const struct poptOption gb_suite_options[] = {
    TEXT("suite", choice.suites, "shipped suites or INI files, or all", "NAME|FILE,..."),
    TEXT("size", choice.size, "which of a suite's cases (default: default)", "smoke|default|full"),
    LIST("set", choice.sets, "set a parameter or setting; a comma list sweeps it", "KEY=VALUE"),
    TEXT("shard", shard, "only every Nth case, from the Ith on", "I/N"),
    POPT_TABLEEND,
};

const struct poptOption gb_measuring_options[] = {
    TEXT("case", choice.case_glob, "only the cases whose names match", "GLOB"),
    TEXT("variant", choice.variants, "only these variants", "NAME,..."),
    TEXT("device", devices, "all, reference, cpu, opencl[:N|:NAME] or cuda[:N]", "DEVICE,..."),
    TEXT("input", choice.input, "the one case's file; for replay, a moved file or its folder",
         "FILE"),
    LIST("plugin", plugins, "add the algorithms and variants of this library", "FILE"),
    TEXT("kernels", kernel_folder, "files here replace the embedded kernels of the same name",
         "DIR"),
    TEXT("processes", processes, "workers per measurement (default: 1; 10 in a gate, 5 in tune)",
         "N"),
    TEXT("threads", threads, "of CPU devices (default: the allowed cores)", "N"),
    TEXT("timeout", timeout, "for each worker (default: 600)", "SECONDS"),
    TEXT("measure-time", measure_time,
         "each worker's budget for repetitions (default: 0.05, 0.3 or 1, by size)", "SECONDS"),
    TEXT("repeat", repetitions, "exactly this many repetitions, with no budget", "N"),
    FLAG("no-flush", no_flush, "leave the cache warm between repetitions"),
    FLAG("recompile", recompile, "start each worker with an empty kernel cache"),
    FLAG("check-only", check_only, "check every iteration and time nothing"),
    FLAG("untuned", untuned, "leave the tuned launch shapes unused"),
    TEXT("shapes", shapes_database, "take tuned launch shapes from this database", "FILE.db"),
    TEXT("label", label, "a name to find the run by", "TEXT"),
    TEXT("dump", dump_folder, "write the outputs as .npy files", "DIR"),
    TEXT("repro", repro_folder, "write what a driver's bug report needs", "DIR"),
    POPT_TABLEEND,
};

gb_status gb_read_seconds(const char *option, const char *text, double *value) {
    const double most = 1e7;
    char *end = NULL;
    *value = text ? strtod(text, &end) : *value;
    if (text && (*end || !(*value > 0 && *value <= most)))
        return gb_fail(GB_BAD_INPUT, "--%s takes seconds above 0 and up to %.0f, not \"%s\"",
                       option, most, text);
    return GB_OK;
}

gb_status gb_read_count(const char *option, const char *text, int least, int most, int *value) {
    char *end = NULL;
    long count = text ? strtol(text, &end, 10) : *value;
    if (text && (*end || count < least || count > most))
        return gb_fail(GB_BAD_INPUT, "--%s takes a whole number from %d to %d, not \"%s\"", option,
                       least, most, text);
    *value = (int)count;
    return GB_OK;
}

gb_run_request gb_default_request(const gb_invocation *invocation) {
    const char *size = gb_typed.choice.size ? gb_typed.choice.size : "default";
    double budget = strcasecmp(size, "smoke") == 0 ? 0.05 : strcasecmp(size, "full") == 0 ? 1 : 0.3;
    gb_run_request request = {.algorithms = gb_algorithms,
                              .choice = gb_typed.choice,
                              .devices = gb_typed.devices,
                              .rules = {.flushes_cache = true, .budget = budget},
                              .limits = {.threads = gb_host_cores(), .timeout = 600},
                              .processes = 1,
                              .database = invocation->database,
                              .label = gb_typed.label,
                              .kernel_folder = gb_typed.kernel_folder,
                              .dump_folder = gb_typed.dump_folder,
                              .repro_folder = gb_typed.repro_folder,
                              .argv = invocation->argv,
                              .is_untuned = gb_typed.untuned,
                              .shapes_database = gb_typed.shapes_database};
    request.choice.size = size;
    return request;
}

gb_status gb_apply_options_despite_plugins(gb_run_request *request, gb_status *trouble) {
    gb_timing_rules *rules = &request->rules;
    /* A replay that is told how to time does so, even if the stored run did not. */
    rules->check_only &= !gb_typed.measure_time && !gb_typed.repetitions;
    rules->check_only |= gb_typed.check_only;
    rules->flushes_cache &= !gb_typed.no_flush;
    rules->recompiles |= gb_typed.recompile;
    if (gb_read_shard(gb_typed.shard, &request->shard) ||
        gb_read_count("processes", gb_typed.processes, 1, 1000, &request->processes) ||
        gb_read_count("threads", gb_typed.threads, 1, 1024, &request->limits.threads) ||
        gb_read_count("repeat", gb_typed.repetitions, 1, 100000, &rules->repetitions) ||
        gb_read_seconds("timeout", gb_typed.timeout, &request->limits.timeout) ||
        gb_read_seconds("measure-time", gb_typed.measure_time, &rules->budget) ||
        gb_load_sound_plugins(gb_typed.plugins, request->limits, &request->algorithms, trouble))
        return gb_failure();
    request->choice.lacks_plugin = *trouble;
    return GB_OK;
}

gb_status gb_apply_options(gb_run_request *request) {
    gb_status trouble = GB_OK;
    if (gb_apply_options_despite_plugins(request, &trouble))
        return gb_failure();
    return trouble ? gb_fail(trouble, "this command needs all its plug-ins") : GB_OK;
}

int gb_exit_status_of(const gb_run *run, gb_status status) {
    const size_t *counts = run->counts;
    if (counts[GB_RESULT_WRONG])
        return GB_EXIT_WRONG;
    if (status == GB_BAD_INPUT)
        return GB_EXIT_USAGE;
    bool has_failed = status || counts[GB_RESULT_BUILD_FAILED] || counts[GB_RESULT_CRASHED] ||
                      counts[GB_RESULT_TIMEOUT];
    return has_failed || (counts[GB_RESULT_OK] == 0 && !run->is_empty_shard) ? GB_EXIT_FAILED
                                                                             : GB_EXIT_OK;
}

gb_status gb_finish_run(const gb_run *run, gb_status status, gb_status trouble, int *exit_status) {
    if (!run->store)
        return status;
    *exit_status = gb_exit_status_of(run, status ? status : trouble);
    /* A run that was cut short stays unfinished, with all that it had measured. */
    return status ? status : gb_store_end_run(run->store, run->id, *exit_status);
}

static void add_word(gb_list *words, const char *name, const char *value) {
    *(char **)gb_list_add(words, NULL) =
        gb_format("--%s%s%s", name, value ? "=" : "", value ? value : "");
}

void gb_add_typed_options(const struct poptOption *option, const char *left_out, gb_list *words) {
    for (; option->longName; option++) {
        if (gb_list_allows(left_out, option->longName))
            continue;
        if (option->argInfo == POPT_ARG_NONE && *(int *)option->arg)
            add_word(words, option->longName, NULL);
        if (option->argInfo == POPT_ARG_STRING && *(char **)option->arg)
            add_word(words, option->longName, *(char **)option->arg);
        if (option->argInfo == POPT_ARG_ARGV)
            for (char **value = *(char ***)option->arg; value && *value; value++)
                add_word(words, option->longName, *value);
    }
}

gb_list gb_forwarded_options(const char *left_out) {
    gb_list words = {.item_size = sizeof(char *)};
    gb_add_typed_options(gb_suite_options, left_out, &words);
    gb_add_typed_options(gb_measuring_options, left_out, &words);
    gb_list_add(&words, NULL);
    return words;
}

bool gb_has_typed_other_than(const char *options) {
    gb_list others = gb_forwarded_options(options);
    bool has_any = *(char **)others.items;
    gb_free_texts(&others);
    return has_any;
}

gb_filters gb_typed_filters(void) {
    return (gb_filters){gb_typed.choice.case_glob, gb_typed.choice.variants, gb_typed.devices};
}
