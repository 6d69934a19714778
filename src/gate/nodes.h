/* Many runs of one selection, such as one on each node, held to the most ordinary of them. */
#ifndef GB_GATE_NODES_H
#define GB_GATE_NODES_H

#include "format/table.h"
#include "gate/request.h"

/* Prints a row for each named run. Bits that differ from the ordinary run's make the exit status 1.
 */
gb_status gb_compare_nodes(const gb_gate_request *request, const char *const *names, size_t count,
                           gb_table_format format, int *exit_status);

#endif
