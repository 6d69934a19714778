/* What lies beneath a run's results. */
#ifndef GB_REPORT_DETAILS_H
#define GB_REPORT_DETAILS_H

#include "format/table.h"
#include "report/selection.h"

typedef enum {
    GB_DETAIL_ITERATIONS,
    GB_DETAIL_STAGES,
    GB_DETAIL_DIFFS,
    GB_DETAIL_METRICS,
    GB_DETAIL_WORKERS,
    GB_DETAIL_REPETITIONS,
    GB_DETAIL_DATAPOINTS,
    GB_DETAIL_COUNT,
} gb_detail;

/* The caller frees the table, also after a failure. */
gb_status gb_detail_table(const gb_selection *selection, gb_detail detail, gb_table *table);

/* Holds one measurement's rows at a time. */
gb_status gb_print_detail_csv(const gb_selection *selection, gb_detail detail, FILE *out);

#endif
