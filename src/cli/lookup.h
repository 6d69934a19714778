/* Finds commands and options by name, and suggests the nearest for a misspelt one. */
#ifndef GB_CLI_LOOKUP_H
#define GB_CLI_LOOKUP_H

#include "cli/command.h"

/* The first argument that is neither an option nor an option's value; NULL if there is none. */
gb_status gb_find_command(const gb_command *const *commands, const struct poptOption *shared,
                          int argc, char **argv, const gb_command **command);

gb_status gb_fail_unknown_option(const struct poptOption *options, const char *argument);

#endif
