/* From a command line to an exit status: shared options, help and error messages. */
#include <errno.h>
#include <signal.h>

#include "base/host.h"
#include "cli/command.h"
#include "gate/comparison.h"

static const char *format, *database;
static int wants_help, wants_version;

/* --format is first, so that a command that prints no results can start after it. */
static struct poptOption shared_options[] = {
    TEXT_OPTION("format", "FORMAT", format, "table (default), json, csv or markdown"),
    TEXT_OPTION("db", "FILE", database,
                "the database (default: GPUBENCH_DB, else results/gpubench.db)"),
    {"help", 'h', POPT_ARG_NONE, &wants_help, 0, "show this help", NULL},
    FLAG_OPTION("version", wants_version, "show the version"),
    POPT_TABLEEND,
};

/* Flattens a table, and those that it includes. */
static void collect_options(const struct poptOption *table, GArray *options) {
    for (; table && (table->longName || table->arg); table++) {
        if (table->argInfo == POPT_ARG_INCLUDE_TABLE)
            collect_options(table->arg, options);
        else
            gb_append(options, table);
    }
}

/* Or else suggests the nearest. */
static gb_status find_option(const struct poptOption *table, const char *argument,
                             bool *takes_value) {
    g_autoptr(GArray) options = GB_ARRAY_OF(struct poptOption);
    collect_options(table, options);
    g_autofree char *typed = g_strndup(argument, strcspn(argument, "="));
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    GB_EACH_IN (const struct poptOption, option, options) {
        const char *name = gb_intern("--%s", option->longName);
        *takes_value = option->argInfo != POPT_ARG_NONE;
        if (strcmp(typed, name) == 0 ||
            (argument[1] && argument[1] == option->shortName && !argument[2]))
            return GB_OK;
        gb_text_index(names, name);
    }
    return gb_fail_unknown("option", typed, (const char *const *)names->pdata, names->len);
}

/* The first argument that is neither an option nor an option's value; NULL if there is none. */
static gb_status find_command(const GArray *commands, char **argv, const gb_command **command) {
    /* Any command's option may come first, so all of them decide which words are values. */
    g_autoptr(GArray) options = g_array_new(true, true, sizeof(struct poptOption));
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    collect_options(shared_options, options);
    GB_EACH_IN (const gb_command, each, commands) {
        collect_options(each->options, options);
        gb_text_index(names, each->name);
    }
    for (argv++; *argv && **argv == '-'; argv++) {
        bool takes_value = false;
        if (find_option((struct poptOption *)options->data, *argv, &takes_value))
            return gb_failure();
        argv += takes_value && !strchr(*argv, '=') && argv[1];
    }
    guint place = 0;
    if (*argv && !g_ptr_array_find_with_equal_func(names, *argv, g_str_equal, &place))
        return gb_fail_unknown("command", *argv, (const char *const *)names->pdata, names->len);
    *command = *argv ? &g_array_index(commands, gb_command, place) : NULL;
    return GB_OK;
}

static gb_status read_options(poptContext context, const struct poptOption *options) {
    int code = poptGetNextOpt(context);
    if (code == -1)
        return GB_OK;
    const char *argument = poptBadOption(context, POPT_BADOPTION_NOALIAS);
    if (code == POPT_ERROR_BADOPT && find_option(options, argument, &(bool){0}))
        return gb_failure();
    return gb_refuse(argument, "%s", poptStrerror(code));
}

static void print_help(const GArray *commands, const gb_command *command,
                       const struct poptOption *options) {
    const char *program[] = {"gpubench", NULL};
    poptContext context = poptGetContext(NULL, 1, program, options, 0);
    g_autofree char *usage =
        g_strdup_printf("%s [OPTION...] %s", command ? command->name : "COMMAND",
                        command && command->arguments ? command->arguments : "");
    poptSetOtherOptionHelp(context, usage);
    if (command)
        printf("gpubench %s: %s\n\n", command->name, command->summary);
    else
        puts("gpubench checks and times algorithms on CUDA, OpenCL and the CPU.\n");
    poptPrintHelp(context, stdout, 0);
    poptFreeContext(context);
    if (command) {
        printf("\nExample:\n  gpubench %s %s\n", command->name, command->example);
        return;
    }
    puts("\nCommands, each with its own --help:");
    GB_EACH_IN (const gb_command, each, commands)
        printf("  %-10s %s\n", each->name, each->summary);
    puts("\nExit status: 0 success, 1 a wrong result, 2 bad usage or input,\n"
         "3 the work could not be done, or a gate is undecided.");
}

static gb_status start_command(const gb_command *command, const char **words,
                               gb_invocation *invocation) {
    if (!command || !words)
        return gb_fail(GB_BAD_INPUT, "no command given; \"gpubench --help\" lists them");
    invocation->arguments = words + 1;
    invocation->argument_count = (int)g_strv_length((char **)words + 1);
    if (invocation->argument_count > command->most_arguments)
        return gb_fail_unexpected(command->name, invocation->arguments[command->most_arguments]);
    if (gb_refuse_repeats(invocation->argv))
        return gb_failure();
    if (database && !*database)
        return gb_fail(GB_BAD_INPUT, "--db needs a file name");
    invocation->database =
        database ? database : gb_variable_or("GPUBENCH_DB", "results/gpubench.db");
    invocation->format_name = format;
    if (format && !command->formats && gb_parse_format(format, &invocation->format))
        return gb_failure();
    gb_status status = command->run(invocation);
    if (!status && invocation->table.name)
        gb_table_print(&invocation->table, invocation->format, stdout);
    gb_table_free(&invocation->table);
    return status;
}

static gb_status parse_and_run(const GArray *commands, gb_invocation *invocation) {
    static const struct poptOption no_options[] = {POPT_TABLEEND};
    const gb_command *command = NULL;
    if (find_command(commands, invocation->argv, &command))
        return gb_failure();
    if (command && command->formats)
        shared_options[0].descrip = command->formats;
    const struct poptOption options[] = {
        OPTIONS_OF(command && command->options ? command->options : no_options, NULL),
        OPTIONS_OF(shared_options + (command && !command->prints_results), NULL),
        POPT_TABLEEND,
    };
    poptContext context =
        poptGetContext(NULL, invocation->argc, (const char **)invocation->argv, options, 0);
    gb_status status = read_options(context, options);
    if (!status && wants_help)
        print_help(commands, command, options);
    else if (!status && wants_version)
        puts("gpubench " GB_VERSION);
    else if (!status)
        status = start_command(command, poptGetArgs(context), invocation);
    poptFreeContext(context);
    return status;
}

static gb_status run_command(gb_invocation *invocation) {
    const gb_command *const groups[] = {gb_run_commands, gb_result_commands, gb_gate_commands};
    g_autoptr(GArray) listed = GB_ARRAY_OF(gb_command);
    GB_EACH (group, groups, G_N_ELEMENTS(groups)) {
        for (const gb_command *command = *group; command->name; command++) {
            if (command->summary) {
                gb_append(listed, command);
            } else if (invocation->argc > 1 && strcmp(command->name, invocation->argv[1]) == 0) {
                invocation->arguments = (const char *const *)invocation->argv + 2;
                return command->run(invocation);
            }
        }
    }
    return parse_and_run(listed, invocation);
}

int main(int argc, char **argv) {
    gb_invocation invocation = {.argc = argc, .argv = argv};
    /* A limit on file sizes then gives a message, as a full disk does. */
    signal(SIGXFSZ, SIG_IGN);
    gb_status status = run_command(&invocation);
    if (fflush(stdout) && !status)
        status = gb_fail(GB_FAILED, "cannot write the output: %s", strerror(errno));
    if (ferror(stdout) && !status)
        status = gb_fail(GB_FAILED, "cannot write the output");
    if (status)
        fprintf(stderr, "gpubench: %s\n", gb_error_message());
    if (!status || invocation.exit_status == GB_EXIT_WRONG ||
        invocation.exit_status == GB_BISECT_SKIP)
        return invocation.exit_status;
    /* git would take the usual status of a mistyped option for a bad commit. */
    if (g_strv_contains((const char *const *)argv, "--bisect"))
        return GB_BISECT_STOP;
    return status == GB_BAD_INPUT ? GB_EXIT_USAGE : GB_EXIT_FAILED;
}
