/* --case, --variant and --device, over lists of loaded measurements. */
#ifndef GB_RESULTS_SELECTOR_H
#define GB_RESULTS_SELECTOR_H

#include <gpubench/status.h>

#include "results/records.h"

/* A NULL member lets everything through. */
typedef struct {
    const char *case_glob;
    const char *variants; /* a comma list */
    const char *devices;  /* a comma list of ids, backends, BACKEND:PART_OF_NAME or "all" */
} gb_selector;

bool gb_selects(const gb_selector *selector, const gb_measurement_record *measurement);

/* Removes from some lists what the selector leaves out. Fails first, naming the nearest, if a name
 * or the glob selects nothing in any of them. */
gb_status gb_select(const gb_selector *selector, gb_list *lists, size_t list_count);

/* Its two halves. */
gb_status gb_check_selector(const gb_selector *selector, const gb_list *lists, size_t list_count);
void gb_keep_selected(const gb_selector *selector, gb_list *measurements);

/* The first variant or device that the selector names, and that `all` has but `kept` has not; or
 * NULL. The caller frees it. */
char *gb_name_left_out(const gb_selector *selector, const gb_list *all, const gb_list *kept);

#endif
