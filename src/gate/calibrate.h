/* What a live gate can do on this machine. */
#ifndef GB_GATE_CALIBRATE_H
#define GB_GATE_CALIBRATE_H

#include "format/table.h"
#include "gate/live.h"

/* Measures the side until the budget is spent and it has enough processes for one gate, then
 * simulates gates on their times. The threshold is in per cent. Nothing is stored. */
gb_status gb_calibrate(gb_side *side, gb_live_limits limits, double threshold,
                       gb_table_format format, FILE *out);

#endif
