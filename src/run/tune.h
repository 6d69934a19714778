/* Searches every selected case, variant and device, and stores what each search finds. */
#ifndef GB_RUN_TUNE_H
#define GB_RUN_TUNE_H

#include "run/run.h"
#include "run/search.h"

typedef struct {
    double budget; /* seconds for all the searches; may be infinite */
    void (*report)(void *context, const gb_search *search);
    void *context;
} gb_tune_request;

/* The request's processes are those of each side of a confirmation. Gives the number of searches
 * that the budget left no time to start. */
gb_status gb_tune(const gb_run_request *request, gb_tune_request tune, size_t *left_out);

#endif
