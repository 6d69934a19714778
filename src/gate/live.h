/* A comparison that measures both sides itself, repetition by repetition. */
#ifndef GB_GATE_LIVE_H
#define GB_GATE_LIVE_H

#include "gate/side.h"
#include "stats/sampling.h"

typedef struct {
    gb_sampling sampling;
    double budget;   /* seconds, after which no undecided case gets more; 0 to go by their number */
    int repetitions; /* of each process, or 0 to stop by precision and time */
    double slice;    /* that time in seconds, for each process; 0 to take it from the budget */
    bool uses_budget; /* decided cases go on too */
} gb_live_limits;

/* Leaves the sides stored, and their pools open. Free the comparison after a failure too. */
gb_status gb_compare_live(gb_side sides[GB_SIDES], const gb_comparison_rules *rules,
                          gb_live_limits limits, gb_comparison *comparison);

/* For sides that only compile. Nothing is stored. */
gb_status gb_compare_compiled(gb_side sides[GB_SIDES], const gb_comparison_rules *rules,
                              gb_comparison *comparison);

#endif
