/* A gate's decision for a terminal, a program, a pull request or a CI server. */
#ifndef GB_GATE_PRINT_H
#define GB_GATE_PRINT_H

#include <stdio.h>

#include "format/numbers.h"
#include "gate/decision.h"

typedef void gb_decision_printer(const gb_decision *decision, FILE *out);

/* For table, json, csv, markdown or junit. */
gb_status gb_find_decision_printer(const char *format, gb_decision_printer **printer);

/* Replaces each file that is not NULL. One that cannot be written does not keep back the other. */
gb_status gb_save_decision(const gb_decision *decision, const char *markdown_path,
                           const char *junit_path);

/* Its variant, with what that is held to. The caller frees it. */
char *gb_finding_label(const gb_finding *finding);

#endif
