/* The options of `run`, which the commands that measure share. */
#ifndef GB_CLI_RUN_OPTIONS_H
#define GB_CLI_RUN_OPTIONS_H

#include "cli/command.h"
#include "compare/filters.h"
#include "run/run.h"

/* As typed; NULL or 0 where they were not. */
typedef struct {
    gb_choice choice;
    const char **plugins;
    const char *shard, *devices, *label, *kernel_folder, *dump_folder, *repro_folder;
    const char *processes, *threads, *repetitions, *timeout, *measure_time, *shapes_database;
    int check_only, no_flush, recompile, untuned;
} gb_run_options;

extern gb_run_options gb_typed;

/* --suite, --size and --set, and all the others. */
extern const struct poptOption gb_suite_options[], gb_measuring_options[];

#define GB_INCLUDE_OPTIONS(table, heading)                                                         \
    { NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)(table), 0, heading, NULL }

/* A request with the defaults, to which gb_apply_options then adds what was typed. */
gb_run_request gb_default_request(const gb_invocation *invocation);
gb_status gb_apply_options(gb_run_request *request);

/* For `run`, which goes on without a plug-in that cannot be loaded; *trouble then says why. */
gb_status gb_apply_options_despite_plugins(gb_run_request *request, gb_status *trouble);

int gb_exit_status_of(const gb_run *run, gb_status status);

/* Ends a run that was not cut short, and gives the exit status of its results. */
gb_status gb_finish_run(const gb_run *run, gb_status status, gb_status trouble, int *exit_status);

/* What was typed, as char * for another gpubench's `run`, and then NULL. It leaves out a comma list
 * of options. */
gb_list gb_forwarded_options(const char *left_out);

/* The same for any table, up to the first that it includes, and with no NULL. */
void gb_add_typed_options(const struct poptOption *option, const char *left_out, gb_list *words);

bool gb_has_typed_other_than(const char *options);

/* Those that a gate's side gets in other ways. */
#define GB_SIDE_OPTIONS "case, variant, device, shard, processes, label, repro"

gb_filters gb_typed_filters(void);

/* Both leave the value alone when the option was not given. */
gb_status gb_read_seconds(const char *option, const char *text, double *value);
gb_status gb_read_count(const char *option, const char *text, int least, int most, int *value);

#endif
