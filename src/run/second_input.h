/* Other values for a case, which a worker can put at the addresses of the first. */
#ifndef GB_RUN_SECOND_INPUT_H
#define GB_RUN_SECOND_INPUT_H

#include "run/cases.h"

/* Sets ready->second, unless the algorithm cannot make other values in the same shapes, or there is
 * no room for them. */
void gb_case_open_second(gb_ready_case *ready);

/* Whether the case has a variant that an exact input would check. */
bool gb_wants_exact_input(const gb_planned_case *planned);

#endif
