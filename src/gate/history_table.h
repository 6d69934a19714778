/* The histories of a database's cases, as tables. */
#ifndef GB_GATE_HISTORY_TABLE_H
#define GB_GATE_HISTORY_TABLE_H

#include "compare/filters.h"
#include "report/table.h"

typedef struct {
    gb_filters filters;
    double threshold; /* per cent */
    size_t last;      /* how many runs of each case to look at */
    bool changes_only;
} gb_history_request;

/* Counts the series that end slower than they began, by changes that it found. */
gb_status gb_print_histories(gb_store *store, const gb_history_request *request,
                             gb_table_format format, FILE *out, size_t *slower);

#endif
