/* What a command is, and what it is given. */
#ifndef GB_CLI_COMMAND_H
#define GB_CLI_COMMAND_H

#include <stdbool.h>

#include <popt.h>

#include <gpubench/status.h>

#include "base/exit_status.h"
#include "format/table.h"

typedef struct {
    int argc; /* the whole command line, as typed */
    char **argv;
    const char *const *arguments; /* what follows the command's name and is not an option */
    int argument_count;
    const char *database;
    gb_table_format format;
    const char *format_name; /* as typed, or NULL */
    int exit_status;         /* a command may set this; GB_EXIT_WRONG outranks a failure */
} gb_invocation;

typedef struct {
    const char *name, *summary;
    const char *arguments; /* for the usage line: "[RUN]" */
    int most_arguments;
    /* Its own options, or NULL. Each stores into a static variable and leaves val at 0. */
    const struct poptOption *options;
    bool prints_results; /* it takes --format */
    const char *formats; /* its help for --format, if it has its own and reads format_name itself */
    /* Unlisted. Named as the first argument, it starts at once and gets the rest unparsed. */
    bool hidden;
    /* A failure's message is printed for it. GB_BAD_INPUT exits with 2, any other with 3. */
    gb_status (*run)(gb_invocation *invocation);
} gb_command;

gb_status gb_fail_unexpected(const char *command, const char *argument);

/* Prints the table unless the status is a failure, frees it, and returns the status. */
gb_status gb_print_outcome(const gb_invocation *invocation, gb_status status, gb_table *table);

/* Runs the command that argv names, and returns the exit status. The commands end with NULL. */
int gb_dispatch(const gb_command *const *commands, int argc, char **argv);

#endif
