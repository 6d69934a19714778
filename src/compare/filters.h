/* --case, --variant and --device, over stored results. */
#ifndef GB_COMPARE_FILTERS_H
#define GB_COMPARE_FILTERS_H

#include "results/fetch.h"

/* A NULL filter lets everything through. */
typedef struct {
    const char *case_glob;
    const char *variants; /* a comma list */
    const char *devices;  /* a comma list of ids, backends, BACKEND:PART_OF_NAME or "all" */
} gb_filters;

/* The device's name and platform may be NULL. */
typedef struct {
    const char *name, *variant;
    const char *device, *backend, *device_name, *platform;
} gb_identity;

bool gb_filters_allow(const gb_filters *filters, const gb_identity *result);

bool gb_filters_allow_row(const gb_filters *filters, const json_t *measured);

/* Removes from an array of measured rows those that the filters leave out. */
void gb_filter_measured(const gb_filters *filters, json_t *rows);

/* Fails, naming the nearest, if a name or the glob selects none of the measured rows. */
gb_status gb_check_filters(const gb_filters *filters, const json_t *rows);

/* The first variant or device that the filters name, and that some measured row of `all` has but
 * none of `kept`; or NULL. The caller frees it. */
char *gb_find_dropped_name(const gb_filters *filters, const json_t *all, const json_t *kept);

#endif
