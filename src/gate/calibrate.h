/* What a live gate can do on this machine. */
#ifndef GB_GATE_CALIBRATE_H
#define GB_GATE_CALIBRATE_H

#include "format/table.h"
#include "gate/live.h"

/* Gates the side against itself until the budget is spent, then simulates gates on those pairs of
 * processes. The threshold is in per cent. Nothing is stored. */
gb_status gb_calibrate(const gb_side *side, gb_live_limits limits, double threshold,
                       gb_table_format format, FILE *out);

#endif
