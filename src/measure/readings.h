/* The cases of a sweep share what was read from their file. */
#ifndef GB_MEASURE_READINGS_H
#define GB_MEASURE_READINGS_H

#include "plan/plan.h"

/* As the algorithm's `read`, but it runs again only if a parameter that it looked at has changed.
 */
gb_status gb_read_once(const gb_planned_case *planned, gb_case *problem, char note[GB_NOTE_SIZE]);

/* Gives the memory back, once no open case uses it. */
void gb_forget_readings(void);

#endif
