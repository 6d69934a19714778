/* From a command line to an exit status: shared options, help and error messages. */
#include "cli/command.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "base/text.h"
#include "cli/lookup.h"

enum { OPTION_DB = 1, OPTION_FORMAT, OPTION_HELP, OPTION_VERSION };

/* --format is first, so that a command that prints no results can start after it. */
static const struct poptOption shared_options[] = {
    {"format", 0, POPT_ARG_STRING, NULL, OPTION_FORMAT, "table (default), json, csv or markdown",
     "FORMAT"},
    {"db", 0, POPT_ARG_STRING, NULL, OPTION_DB,
     "the database (default: GPUBENCH_DB, else results/gpubench.db)", "FILE"},
    {"help", 'h', POPT_ARG_NONE, NULL, OPTION_HELP, "show this help", NULL},
    {"version", 0, POPT_ARG_NONE, NULL, OPTION_VERSION, "show the version", NULL},
    POPT_TABLEEND,
};

typedef struct {
    char *database, *format;
    bool help, version;
} shared_values;

static void take_value(poptContext context, char **value) {
    free(*value);
    *value = poptGetOptArg(context);
}

static gb_status read_options(poptContext context, const struct poptOption *options,
                              shared_values *values) {
    int code;
    while ((code = poptGetNextOpt(context)) > 0) {
        if (code == OPTION_DB)
            take_value(context, &values->database);
        if (code == OPTION_FORMAT)
            take_value(context, &values->format);
        values->help |= code == OPTION_HELP;
        values->version |= code == OPTION_VERSION;
    }
    if (code == -1)
        return GB_OK;
    const char *argument = poptBadOption(context, POPT_BADOPTION_NOALIAS);
    if (code == POPT_ERROR_BADOPT)
        return gb_fail_unknown_option(options, argument);
    return gb_fail(GB_BAD_INPUT, "%s: %s", argument, poptStrerror(code));
}

static void print_help(const gb_command *const *commands, const gb_command *command,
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
    if (command)
        return;
    puts("\nCommands, each with its own --help:");
    for (; *commands; commands++)
        if (!(*commands)->hidden)
            printf("  %-10s %s\n", (*commands)->name, (*commands)->summary);
    puts("\nExit status: 0 success, 1 a wrong result, 2 bad usage or input,\n"
         "3 the work could not be done, or a gate is undecided.");
}

gb_status gb_fail_unexpected(const char *command, const char *argument) {
    return gb_fail(GB_BAD_INPUT, "unexpected argument \"%s\"; see \"gpubench %s --help\"", argument,
                   command);
}

gb_status gb_print_outcome(const gb_invocation *invocation, gb_status status, gb_table *table) {
    if (!status)
        gb_table_print(table, invocation->format, stdout);
    gb_table_free(table);
    return status;
}

static gb_status start_command(const gb_command *command, const char **words,
                               const shared_values *values, gb_invocation *invocation) {
    if (!command || !words)
        return gb_fail(GB_BAD_INPUT, "no command given; \"gpubench --help\" lists them");
    invocation->arguments = words + 1;
    while (invocation->arguments[invocation->argument_count])
        invocation->argument_count++;
    if (invocation->argument_count > command->most_arguments)
        return gb_fail_unexpected(command->name, invocation->arguments[command->most_arguments]);
    if (values->database && !*values->database)
        return gb_fail(GB_BAD_INPUT, "--db needs a file name");
    invocation->database =
        values->database ? values->database : gb_variable_or("GPUBENCH_DB", "results/gpubench.db");
    invocation->format_name = values->format;
    if (values->format && !command->formats && gb_parse_format(values->format, &invocation->format))
        return gb_failure();
    return command->run(invocation);
}

static gb_status parse_and_run(const gb_command *const *commands, gb_invocation *invocation) {
    static const struct poptOption no_options[] = {POPT_TABLEEND};
    const gb_command *command = NULL;
    if (gb_find_command(commands, shared_options, invocation->argc, invocation->argv, &command))
        return gb_failure();
    const struct poptOption *own = command && command->options ? command->options : no_options;
    struct poptOption described[sizeof shared_options / sizeof *shared_options];
    memcpy(described, shared_options, sizeof described);
    if (command && command->formats)
        described[0].descrip = command->formats;
    const struct poptOption *shared = described + (command && !command->prints_results);
    const struct poptOption options[] = {
        {NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)own, 0, NULL, NULL},
        {NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)shared, 0, NULL, NULL},
        POPT_TABLEEND,
    };
    poptContext context =
        poptGetContext(NULL, invocation->argc, (const char **)invocation->argv, options, 0);
    shared_values values = {0};
    gb_status status = read_options(context, options, &values);
    if (!status && values.help)
        print_help(commands, command, options);
    else if (!status && values.version)
        puts("gpubench " GB_VERSION);
    else if (!status)
        status = start_command(command, poptGetArgs(context), &values, invocation);
    free(values.database);
    free(values.format);
    poptFreeContext(context);
    return status;
}

static gb_status run_command(const gb_command *const *commands, gb_invocation *invocation) {
    for (size_t i = 0; commands[i] && invocation->argc > 1; i++) {
        if (commands[i]->hidden && strcmp(commands[i]->name, invocation->argv[1]) == 0) {
            invocation->arguments = (const char *const *)invocation->argv + 2;
            invocation->argument_count = invocation->argc - 2;
            return commands[i]->run(invocation);
        }
    }
    return parse_and_run(commands, invocation);
}

int gb_dispatch(const gb_command *const *commands, int argc, char **argv) {
    gb_invocation invocation = {.argc = argc, .argv = argv};
    /* A limit on file sizes then gives a message, as a full disk does. */
    signal(SIGXFSZ, SIG_IGN);
    gb_status status = run_command(commands, &invocation);
    if (fflush(stdout) && !status)
        status = gb_fail(GB_FAILED, "cannot write the output: %s", strerror(errno));
    if (ferror(stdout) && !status)
        status = gb_fail(GB_FAILED, "cannot write the output");
    if (status)
        fprintf(stderr, "gpubench: %s\n", gb_error_message());
    if (!status || invocation.exit_status == GB_EXIT_WRONG)
        return invocation.exit_status;
    return status == GB_BAD_INPUT ? GB_EXIT_USAGE : GB_EXIT_FAILED;
}
