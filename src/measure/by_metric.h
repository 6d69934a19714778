/* Where rounding or its own random choices send a library another way than the reference, it is
 * held to one of the reference's metrics. */
#ifndef GB_MEASURE_BY_METRIC_H
#define GB_MEASURE_BY_METRIC_H

#include "measure/trial.h"

/* If the trial's variant has a metric, its outline and reference are replaced, by one that follows
 * the variant. One trial at a time can have that. */
gb_status gb_judge_by_metric(gb_trial *trial);

/* Call it after a failure too. */
void gb_end_judging(void);

#endif
