/* Two results' CUDA kernels, as they were compiled. */
#ifndef GB_GATE_MACHINE_CODE_H
#define GB_GATE_MACHINE_CODE_H

#include "gate/comparison.h"

/* Notes a line for each kernel, or only for those that differ. Gives `worse` if one spills more or
 * has lost occupancy, and else `changed` or `same`. */
gb_outcome gb_compare_machine_code(gb_pair *pair, bool notes_all);

#endif
