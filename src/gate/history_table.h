/* The histories of a database's cases, as tables. */
#ifndef GB_GATE_HISTORY_TABLE_H
#define GB_GATE_HISTORY_TABLE_H

#include "compare/filters.h"
#include "format/table.h"

typedef struct {
    gb_filters filters;
    double threshold; /* per cent */
    size_t last;      /* how many runs of each case to look at */
    bool changes_only;
} gb_history_request;

/* Counts of series. */
typedef struct {
    size_t slower;    /* at the end than at their best, by the fitted times */
    size_t too_short; /* to find a change in */
} gb_history_tally;

gb_status gb_print_histories(gb_store *store, const gb_history_request *request,
                             gb_table_format format, FILE *out, gb_history_tally *tally);

#endif
