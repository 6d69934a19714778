/* One process of each side, which take a case's repetitions in turn. */
#ifndef GB_GATE_TURNS_H
#define GB_GATE_TURNS_H

#include "gate/side.h"

typedef struct {
    gb_side *sides;
    const gb_measurement_record *rows[GB_SIDES]; /* of their checked runs; one may be NULL */
    int repetitions;                             /* or 0 to stop at one of the next two */
    double seconds;                              /* for both sides' */
    bool matches_opening;                        /* or as long as opening took, if that is longer */
    double precision;                            /* of the ratio: 0.005 for 0.5% */
    bool compiles_alone;                         /* since that is timed too */
    bool is_crowded; /* the two do not fit into memory, so one is over before the other starts */
    int first;       /* the side that starts first */
    GArray *cores[GB_SIDES]; /* double: each repetition adds those it used, if they tell anything */
} gb_turn_rules;

typedef struct {
    gb_result results[GB_SIDES];
    double ratio, processor_ratio,
        compile_ratio;  /* the candidate's over the baseline's; NaN where there is none */
    double tick_margin; /* as gb_tick_margin gives it */
    bool is_disturbed;  /* by another run */
} gb_turn_outcome;

gb_status gb_take_turns(const gb_turn_rules *rules, gb_turn_outcome *outcome);

#endif
