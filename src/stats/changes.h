/* Where a series of times, one for each run, steps or creeps. */
#ifndef GB_STATS_CHANGES_H
#define GB_STATS_CHANGES_H

#include "base/alloc.h"
#include "stats/ratio.h"

enum { GB_LEAST_HISTORY = 4 }; /* runs, to tell their spread */

typedef struct {
    size_t first, last; /* a step has one index: that of the first run at the new level */
    double ratio;       /* in all */
} gb_change;

/* Cuts the log times into level and sloping pieces. Appends a gb_change for each step between two
 * pieces and each slope that passes the threshold, and writes the pieces' times to fitted. True if
 * the last run stands apart, and was set aside until another bears it out. */
bool gb_find_changes(gb_times times, double threshold, GArray *changes, double *fitted);

/* What the runs differ by, less a variance that is known to be part of it. It comes from the
 * differences between neighbours, without those that are steps, and is zero if there are too few.
 */
gb_spread gb_spread_beyond(gb_times times, double known);

#endif
