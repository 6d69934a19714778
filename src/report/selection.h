/* Chooses among a run's results. */
#ifndef GB_REPORT_SELECTION_H
#define GB_REPORT_SELECTION_H

#include "compare/filters.h"
#include "results/query.h"

/* A NULL filter lets everything through. */
typedef struct {
    gb_store *store;
    int64_t run_id;
    const char *case_glob;
    const char *variants; /* a comma list */
    const char *devices;  /* a comma list of ids, backends, BACKEND:PART_OF_NAME or "all" */
} gb_selection;

gb_filters gb_filters_of(const gb_selection *selection);

/* Calls visit with each selected row of GB_QUERY_RESULTS, until one call fails. */
typedef gb_status gb_result_visitor(gb_store *store, gb_rows *result, void *context);
gb_status gb_visit_results(const gb_selection *selection, gb_result_visitor *visit, void *context);

#endif
