/* A gate's decision for a terminal, a program, a pull request or a CI server. */
#ifndef GB_GATE_PRINT_H
#define GB_GATE_PRINT_H

#include <stdio.h>

#include "gate/decision.h"

typedef void gb_decision_printer(const gb_decision *decision, FILE *out);

/* For table, json, csv, markdown or junit. */
gb_status gb_find_decision_printer(const char *format, gb_decision_printer **printer);

gb_decision_printer gb_print_decision_markdown, gb_print_decision_junit;

/* Replaces the file in one step. A NULL path writes nothing. */
gb_status gb_save_decision(const gb_decision *decision, gb_decision_printer *print,
                           const char *path);

#endif
