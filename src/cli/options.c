/* The options of `run`, which the commands that measure share. */
#include "cli/command.h"

gb_run_request gb_options;

#define TEXT(name, field, help, value) TEXT_OPTION(name, value, gb_options.field, help)
#define LIST(name, field, help, value) LIST_OPTION(name, value, gb_options.field, help)
#define FLAG(name, field, help) FLAG_OPTION(name, gb_options.field, help)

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
    SUITE,         SIZE,
    SET,           TEXT("shard", typed.shard, "only every Nth case, from the Ith on", "I/N"),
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
    TEXT("processes", typed.processes,
         "workers per measurement (default: 1; 4 in a gate, 5 in tune)", "N"),
    TEXT("threads", typed.threads, "of CPU devices (default: the allowed cores)", "N"),
    TEXT("timeout", typed.timeout, "for each worker (default: 600)", "SECONDS"),
    TEXT("measure-time", typed.measure_time,
         "each worker's budget for repetitions (default: 0.05, 0.3 or 1, by size)", "SECONDS"),
    TEXT("repeat", typed.repetitions, "exactly this many repetitions, with no budget", "N"),
    FLAG("no-flush", typed.no_flush, "leave the cache warm between repetitions"),
    FLAG("recompile", typed.recompile, "start each worker with an empty kernel cache"),
    FLAG("check-only", typed.check_only, "check every iteration and time nothing"),
    FLAG("untuned", is_untuned, "leave the tuned launch shapes unused"),
    TEXT("shapes", shapes_database, "take tuned launch shapes from this database", "FILE.db"),
    TEXT("label", label, "a name to find the run by", "TEXT"),
    TEXT("dump", dump_folder, "write the outputs as .npy files", "DIR"),
    TEXT("repro", repro_folder, "write what a driver's bug report needs", "DIR"),
    POPT_TABLEEND,
};

gb_run_request gb_default_request(const gb_invocation *invocation) {
    gb_run_request request = gb_options;
    gb_set_defaults(&request);
    request.algorithms = gb_algorithms;
    request.database = invocation->database;
    request.argv = invocation->argv;
    return request;
}

static void add_typed(const struct poptOption *option, const char *left_out, GString *line) {
    for (; option->longName; option++) {
        const char *one[2] = {0}, **values = one;
        if (gb_list_allows(left_out, option->longName))
            continue;
        if (option->argInfo == POPT_ARG_ARGV)
            values = *(const char ***)option->arg;
        else if (option->argInfo == POPT_ARG_STRING)
            *one = *(const char **)option->arg;
        else if (*(int *)option->arg)
            g_string_append_printf(line, " --%s", option->longName);
        for (; values && *values; values++)
            g_string_append_printf(line, " %s",
                                   GB_QUOTED(gb_intern("--%s=%s", option->longName, *values)));
    }
}

const char *gb_typed_options(const char *left_out, const struct poptOption *const *tables) {
    g_autoptr(GString) line = g_string_new(NULL);
    add_typed(gb_suite_options, left_out, line);
    add_typed(gb_measuring_options, left_out, line);
    for (; tables && *tables; tables++)
        add_typed(*tables, left_out, line);
    return gb_intern("%s", g_strchug(line->str));
}

gb_selector gb_typed_selector(void) {
    return (gb_selector){gb_options.choice.case_glob, gb_options.choice.variants,
                         gb_options.devices};
}

gb_status gb_fail_unexpected(const char *command, const char *argument) {
    return gb_fail(GB_BAD_INPUT, "unexpected argument \"%s\"; see \"gpubench %s --help\"", argument,
                   command);
}

static bool drops_a_name(const char *earlier, const char *later) {
    g_auto(GStrv) names = gb_split_commas(earlier), kept = gb_split_commas(later);
    for (char **name = names; *name; name++)
        if (!g_strv_contains((const char *const *)kept, *name))
            return true;
    return false;
}

/* Of two equal options the later counts, and with these the earlier would go unchecked. */
gb_status gb_refuse_repeats(char *const *argv) {
    static const char *const names[] = {"--suite", "--variant", "--device",
                                        "--case",  "--input",   "--kernels"};
    enum { LISTS = 3 };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *earlier = NULL, *joined = gb_intern("%s=", names[i]);
        for (char *const *word = argv; *word; word++) {
            const char *value = g_str_has_prefix(*word, joined) ? *word + strlen(joined)
                                : g_str_equal(*word, names[i])  ? word[1]
                                                                : NULL;
            if (value && earlier && drops_a_name(earlier, value))
                return gb_fail(GB_BAD_INPUT, "%s is given twice, as %s and as %s; give it once%s",
                               names[i], earlier, value, i < LISTS ? ", with commas" : "");
            earlier = value ? value : earlier;
        }
    }
    return GB_OK;
}
