/* A comparison that measures both sides itself, alternately. */
#ifndef GB_GATE_LIVE_H
#define GB_GATE_LIVE_H

#include "gate/side.h"

enum { GB_GATE_SECONDS = 60 };

typedef struct {
    size_t processes;      /* a side, at the start */
    double budget;         /* seconds from the start, after which no undecided case gets more */
    size_t most_processes; /* but one that would not pass goes on up to these, if they are more */
} gb_live_limits;

/* Leaves the sides' pools open, and finished unless it fails. Free the comparison either way. */
gb_status gb_compare_live(gb_side sides[GB_SIDES], const gb_comparison_rules *rules,
                          gb_live_limits limits, gb_comparison *comparison);

#endif
