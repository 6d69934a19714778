/* Comma lists, multiplied out. */
#ifndef GB_PLAN_SWEEP_H
#define GB_PLAN_SWEEP_H

#include <gpubench/params.h>
#include <gpubench/status.h>

#include "base/list.h"

/* Also the limit on a run's pairs of case and variant. */
enum { GB_LARGEST_SWEEP = 10000 };

/* Appends a gb_values for each combination of the values that the gb_entry lists give the table's
 * parameters. Overrides win over entries, and the table's last parameter changes fastest. With NULL
 * for the list, it only checks the values. */
gb_status gb_sweep(const gb_param *table, const gb_list *entries, const gb_list *overrides,
                   gb_list *combinations);

#endif
