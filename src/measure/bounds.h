/* A bound that passes outputs which are known to be wrong says nothing of the one it is given. */
#ifndef GB_MEASURE_BOUNDS_H
#define GB_MEASURE_BOUNDS_H

#include "measure/trial.h"

/* Tries the bounds of the first iteration's review, and fills in their looseness. */
gb_status gb_try_bounds(gb_trial *trial);

/* Holds the outputs whose bounds failed that to the runner's own, unless an exact input will decide
 * in their place. */
void gb_tighten_bounds(gb_trial *trial);

/* The start of a message, if an output has failed such a bound. */
gb_finding gb_blame_bounds(const gb_trial *trial);

/* The runner's strictest bound, as a share of a typical element. It is 0 for integers. */
double gb_strict_share(gb_type type);

/* Under a coarse bound, runs each 16th of the input with zeros for the rest, so
 * that a far smaller part shows. The device must hold the input as it is. */
gb_status gb_try_stripes(gb_trial *trial);

#endif
