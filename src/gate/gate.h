/* Gates from start to end: they compare, decide, print, write their files and give an exit status.
 */
#ifndef GB_GATE_GATE_H
#define GB_GATE_GATE_H

#include "gate/request.h"

/* Without a live request, it judges the stored runs. */
gb_status gb_gate(const gb_gate_request *request, const gb_live_request *live, int *exit_status);

/* Passes on the status of a gate, or of reading its options. A failure without a verdict replaces
 * the files that were asked for, which may hold an earlier pass. */
gb_status gb_end_gate(const char *markdown_path, const char *junit_path, gb_status status,
                      int exit_status);

#endif
