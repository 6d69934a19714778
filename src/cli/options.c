/* The options of `run`, which the commands that measure share. */
#include "cli/command.h"

gb_run_options gb_typed;

#define TEXT(name, field, help, value) TEXT_OPTION(name, value, gb_typed.field, help)
#define LIST(name, field, help, value) LIST_OPTION(name, value, gb_typed.field, help)
#define FLAG(name, field, help) FLAG_OPTION(name, gb_typed.field, help)

#define SUITE TEXT("suite", choice.suites, "shipped suites or INI files, or all", "NAME|FILE,...")
#define SIZE                                                                                       \
    TEXT("size", choice.size, "which of a suite's cases (default: default)", "smoke|default|full")
#define SET                                                                                        \
    LIST("set", choice.sets, "set a parameter or setting; a comma list sweeps it", "KEY=VALUE")
#define CASE TEXT("case", choice.case_glob, "only the cases whose names match", "GLOB")
#define VARIANT TEXT("variant", choice.variants, "only these variants", "NAME,...")
#define PLUGIN LIST("plugin", plugins, "add the algorithms and variants of this library", "FILE")

const struct poptOption gb_choice_options[] = {
    PLUGIN,
    SUITE,
    SIZE,
    CASE,
    VARIANT,
    SET,
    TEXT("input", choice.input, "replace the suite's cases by one on this file", "FILE"),
    POPT_TABLEEND,
};

const struct poptOption gb_suite_options[] = {
    SUITE,         SIZE, SET, TEXT("shard", shard, "only every Nth case, from the Ith on", "I/N"),
    POPT_TABLEEND,
};

const struct poptOption gb_measuring_options[] = {
    CASE,
    VARIANT,
    TEXT("device", devices, "all, reference, cpu, opencl[:N|:NAME] or cuda[:N]", "DEVICE,..."),
    TEXT("input", choice.input, "the one case's file; for replay, a moved file or its folder",
         "FILE"),
    PLUGIN,
    TEXT("kernels", kernel_folder, "files here replace the embedded kernels of the same name",
         "DIR"),
    TEXT("processes", processes, "workers per measurement (default: 1; 4 in a gate, 5 in tune)",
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

gb_run_request gb_default_request(const gb_invocation *invocation) {
    gb_run_request request = gb_start_request(&gb_typed);
    request.algorithms = gb_algorithms;
    request.database = invocation->database;
    request.argv = invocation->argv;
    return request;
}

static void add_typed(const struct poptOption *option, const char *left_out, GPtrArray *words) {
    for (; option->longName; option++) {
        if (gb_list_allows(left_out, option->longName))
            continue;
        if (option->argInfo == POPT_ARG_NONE && *(int *)option->arg)
            gb_keep_text(words, "--%s", option->longName);
        if (option->argInfo == POPT_ARG_STRING && *(char **)option->arg)
            gb_keep_text(words, "--%s=%s", option->longName, *(char **)option->arg);
        if (option->argInfo == POPT_ARG_ARGV)
            for (char **value = *(char ***)option->arg; value && *value; value++)
                gb_keep_text(words, "--%s=%s", option->longName, *value);
    }
}

char **gb_typed_words(const char *left_out, const struct poptOption *const *tables,
                      const char *const *more) {
    GPtrArray *words = g_ptr_array_new();
    add_typed(gb_suite_options, left_out, words);
    add_typed(gb_measuring_options, left_out, words);
    for (; tables && *tables; tables++)
        add_typed(*tables, left_out, words);
    for (; more && *more; more++)
        gb_keep(words, g_strdup(*more));
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, false);
}

bool gb_has_typed_other_than(const char *options) {
    g_auto(GStrv) others = gb_forwarded_options(options);
    return *others;
}

gb_selector gb_typed_selector(void) {
    return (gb_selector){gb_typed.choice.case_glob, gb_typed.choice.variants, gb_typed.devices};
}

gb_status gb_fail_unexpected(const char *command, const char *argument) {
    return gb_fail(GB_BAD_INPUT, "unexpected argument \"%s\"; see \"gpubench %s --help\"", argument,
                   command);
}
