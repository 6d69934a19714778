/* What changed between two results. */
#ifndef GB_GATE_EXPLAIN_H
#define GB_GATE_EXPLAIN_H

#include "gate/comparison.h"

/* Adds to each pair's notes. It reads every datapoint of the slower ones. */
gb_status gb_explain(gb_comparison *comparison);

#endif
