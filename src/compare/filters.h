/* --case, --variant and --device, over stored results. */
#ifndef GB_COMPARE_FILTERS_H
#define GB_COMPARE_FILTERS_H

#include "store/fetch.h"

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

/* Removes from an array of measured rows those that the filters leave out. */
void gb_filter_measured(const gb_filters *filters, json_t *rows);

#endif
