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

/* A bound is coarse if it would pass a dropped tile that is so many times smaller. */
enum { GB_STRIPES = 16 };

/* Whether they lie within so many times the bound. */
bool gb_nearly_passes(const gb_array *got, const gb_array *expected, const double *allowed,
                      double times);

/* The one from which tiles are dropped, or NULL. */
const gb_array *gb_first_real_input(const gb_case *problem);

#endif
