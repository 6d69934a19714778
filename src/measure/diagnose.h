/* Why outputs were wrong, found by running the same iterations again among other garbage. */
#ifndef GB_MEASURE_DIAGNOSE_H
#define GB_MEASURE_DIAGNOSE_H

#include "measure/trial.h"

/* Sends the cause of a mismatch, if there was one and a cause shows. */
gb_status gb_diagnose(gb_trial *trial);

#endif
