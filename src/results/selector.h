/* --case, --variant and --device, over lists of loaded measurements. */
#ifndef GB_RESULTS_SELECTOR_H
#define GB_RESULTS_SELECTOR_H

#include "results/records.h"

/* A NULL member lets everything through. */
typedef struct {
    const char *case_glob;
    const char *variants; /* a comma list */
    const char *devices;  /* a comma list of ids, backends, BACKEND:PART_OF_NAME or "all" */
} gb_selector;

bool gb_selects(const gb_selector *selector, const gb_measurement_record *measurement);

/* Both remove what the selector leaves out. The first fails instead, naming the nearest, if a name
 * or the glob selects nothing. */
gb_status gb_select(const gb_selector *selector, GArray *measurements);
void gb_keep_selected(const gb_selector *selector, GArray *measurements);

/* The first variant or device that the selector names, and that `all` has but `kept` has not; or
 * NULL. The caller frees it. */
char *gb_name_left_out(const gb_selector *selector, const GArray *all, const GArray *kept);

#endif
