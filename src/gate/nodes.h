/* Many runs of one selection, such as one on each node, held to the most ordinary of them. */
#ifndef GB_GATE_NODES_H
#define GB_GATE_NODES_H

#include "format/table.h"
#include "gate/decision.h"

typedef struct {
    const gb_stored_run *runs;
    size_t count;
    gb_comparison_rules rules;
    const gb_list *expectations;
    gb_status (*advise)(void *context, gb_decision *decision); /* may set the deciding command */
    void *context;
} gb_node_request;

/* Prints a row for each run. Bits that differ from the ordinary run's make the exit status 1. */
gb_status gb_compare_nodes(const gb_node_request *request, gb_table_format format, FILE *out,
                           int *exit_status);

#endif
