/* What a command is, what it is given, and the options that several have. */
#ifndef GB_CLI_COMMAND_H
#define GB_CLI_COMMAND_H

#include <inttypes.h>
#include <limits.h>

#include <popt.h>

#include "algorithms/list.h"
#include "format/format.h"
#include "results/records.h"
#include "run/run.h"

typedef struct {
    int argc; /* the whole command line, as typed */
    char **argv;
    const char *const *arguments; /* what follows the command's name and is not an option */
    int argument_count;
    const char *database;
    gb_table_format format;
    const char *format_name; /* as typed, or NULL */
    gb_table table;          /* printed after a command that has named it, unless that fails */
    int exit_status;         /* a command may set this; GB_EXIT_WRONG outranks a failure */
} gb_invocation;

typedef struct {
    /* Without a summary it is unlisted: named as the first argument, it starts at once and gets the
     * rest unparsed. */
    const char *name, *summary;
    const char *arguments; /* for the usage line: "[RUN]" */
    const char *example;   /* what follows its name there */
    /* Its own options, or NULL. Each stores into a static variable and leaves val at 0. */
    const struct poptOption *options;
    const char *formats; /* its help for --format, if it has its own and reads format_name itself */
    /* A failure's message is printed for it. GB_BAD_INPUT exits with 2, any other with 3. */
    gb_status (*run)(gb_invocation *invocation);
    int most_arguments;
    bool prints_results; /* it takes --format */
} gb_command;

/* Each ends with one that has no name. */
extern const gb_command gb_run_commands[], gb_result_commands[], gb_gate_commands[];

gb_status gb_fail_unexpected(const char *command, const char *argument);
gb_status gb_refuse_repeats(char *const *argv);

// clang-format off
#define TEXT_OPTION(name, value, target, help) {name, 0, POPT_ARG_STRING, &(target), 0, help, value}
#define LIST_OPTION(name, value, target, help) {name, 0, POPT_ARG_ARGV, &(target), 0, help, value}
#define FLAG_OPTION(name, target, help) {name, 0, POPT_ARG_NONE, &(target), 0, help, NULL}
#define OPTIONS_OF(table, title) {NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)(table), 0, title, NULL}

/* With these a command chooses among stored results; gb_typed_selector gives their values. */
#define FILTER_OPTIONS \
    TEXT_OPTION("case", "GLOB", gb_options.choice.case_glob, "only the cases whose names match"), \
    TEXT_OPTION("variant", "NAME,...", gb_options.choice.variants, "only these variants"), \
    TEXT_OPTION("device", "NAME,...", gb_options.devices, \
                "only these devices: cpu, opencl, opencl:0, opencl:pocl")
// clang-format on

extern gb_run_request gb_options;
gb_selector gb_typed_selector(void);

/* --suite, --size, --set and --shard, and all the other options of `run`. */
extern const struct poptOption gb_suite_options[], gb_measuring_options[];

/* Those of both that choose cases, for the commands that measure nothing. */
extern const struct poptOption gb_choice_options[];

/* A request with the defaults, to which gb_apply_options then adds what was typed. */
gb_run_request gb_default_request(const gb_invocation *invocation);

/* What was typed of the options of `run` but for a comma list, quoted for a shell. It adds those of
 * more tables, if there are any, up to the first table that they include. They end with NULL. */
const char *gb_typed_options(const char *left_out, const struct poptOption *const *tables);

#define gb_has_typed_other_than(options) (*gb_typed_options(options, NULL) != '\0')

#endif
