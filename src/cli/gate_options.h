/* The options that `compare` and `gate` share. */
#ifndef GB_CLI_GATE_OPTIONS_H
#define GB_CLI_GATE_OPTIONS_H

#include "cli/command.h"
#include "gate/gate.h"

#define GB_VERDICT_FORMATS "table (default), json, csv, markdown or junit"

extern const struct poptOption gb_verdict_options[];

/* All of the request but its stored runs and its options. */
gb_status gb_read_gate_options(const gb_invocation *invocation, gb_gate_request *request);

/* The request's options, with those of a further table if there is one. The caller frees them. */
char *gb_typed_gate_options(const gb_invocation *invocation, const struct poptOption *more);

/* gb_end_gate, for the files that were typed. */
gb_status gb_end_gate_command(const gb_invocation *invocation, gb_status status);

#endif
