/* How many processes a live gate spends on one case, and what it concludes. Looking again and again
 * would raise false alarms, so a case that looks slower must do so in fresh processes too. */
#ifndef GB_STATS_SAMPLING_H
#define GB_STATS_SAMPLING_H

#include <stdbool.h>

#include "stats/ratio.h"

/* Counts are of processes a side. */
typedef struct {
    size_t batch;       /* at the start, and at least that many to confirm */
    size_t most;        /* up to which a case that would not pass goes on when the time is over */
    size_t wanted;      /* for the next look */
    size_t least;       /* for the next look, even when the time is over */
    size_t first_fresh; /* 0 unless a suspicion is being confirmed */
    int refuted;        /* suspicions that fresh processes did not bear out */
    bool is_done;
    gb_ratio ratio; /* over all processes up to the latest look */
} gb_sampling;

gb_sampling gb_sampling_start(size_t batch, size_t most);

/* Whether a case that has had this many processes may have more than its least. */
bool gb_sampling_may_go_on(const gb_sampling *self, size_t count, gb_ratio_rules rules,
                           bool has_time);

/* Looks at the times if there are enough. Unless it is then done, run more of both sides. */
void gb_sampling_advance(gb_sampling *self, gb_times baseline, gb_times candidate,
                         gb_ratio_rules rules, bool has_time);

/* The side that runs in this slot: 0 1 1 0, again and again, so that a drift favours neither. */
int gb_side_at(size_t slot);

#endif
