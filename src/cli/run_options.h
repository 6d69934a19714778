/* The options of `run`, which the commands that measure share. */
#ifndef GB_CLI_RUN_OPTIONS_H
#define GB_CLI_RUN_OPTIONS_H

#include "base/params.h"
#include "cli/command.h"
#include "results/selector.h"
#include "run/run.h"

extern gb_run_options gb_typed;

/* --suite, --size and --set, and all the others. */
extern const struct poptOption gb_suite_options[], gb_measuring_options[];

/* Those of both that choose cases, for the commands that measure nothing. */
extern const struct poptOption gb_choice_options[];

#define GB_INCLUDE_OPTIONS(table, heading)                                                         \
    { NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)(table), 0, heading, NULL }

/* A request with the defaults, to which gb_apply_options then adds what was typed. */
gb_run_request gb_default_request(const gb_invocation *invocation);

/* What was typed, as char * for another gpubench's `run`, and then NULL. It leaves out a comma list
 * of options. */
gb_list gb_forwarded_options(const char *left_out);

/* The same for any table, up to the first that it includes, and with no NULL. */
void gb_add_typed_options(const struct poptOption *option, const char *left_out, gb_list *words);

bool gb_has_typed_other_than(const char *options);

/* Those that a gate's side gets in other ways. */
#define GB_SIDE_OPTIONS "case, variant, device, shard, processes, label, repro"

gb_selector gb_typed_selector(void);

#endif
