/* What a choice selects, as tables. */
#ifndef GB_PLAN_LISTING_H
#define GB_PLAN_LISTING_H

#include "format/table.h"
#include "plan/plan.h"

typedef enum { GB_LIST_CASES, GB_LIST_VARIANTS, GB_LIST_PARAMETERS } gb_listing;

/* The choice may name no suite. Free the table after a failure too. */
gb_status gb_describe_choice(const gb_algorithm *const *algorithms, const gb_choice *choice,
                             gb_listing listing, gb_table *table);

#endif
