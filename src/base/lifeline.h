/* Ties a gpubench that a shell command starts, however indirectly, to the one that started the
 * command. A pipe runs between them, which GPUBENCH_LIFELINE names. */
#ifndef GB_BASE_LIFELINE_H
#define GB_BASE_LIFELINE_H

#include <stdbool.h>

/* As system. */
int gb_run_on_lifeline(const char *command);

/* From now on this process ends when the other does. False if it was given no lifeline. */
bool gb_hold_lifeline(void);

#endif
