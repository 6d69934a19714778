/* Which result of one run answers to which of another. */
#ifndef GB_COMPARE_MATCH_H
#define GB_COMPARE_MATCH_H

#include "compare/comparison.h"

typedef struct {
    const json_t *rows[GB_SIDES]; /* one may be NULL */
} gb_match;

/* A list of gb_match that has every row. Devices are known by what they are, not by their number.
 * With against, each row of that variant on the first side meets all variants on the second. */
gb_list gb_match_rows(json_t *const measured[GB_SIDES], const char *against);

/* How alike two rows' devices are: 0 for different backends, and more for each likeness. */
int gb_device_likeness(const json_t *a, const json_t *b);

#endif
