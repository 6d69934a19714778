/* Turns the store's rows into cells and labels. */
#ifndef GB_REPORT_STORED_H
#define GB_REPORT_STORED_H

#include "format/numbers.h"
#include "format/table.h"
#include "results/query.h"

/* The current row's value under the column's key; null for a column without a kind. */
gb_cell gb_stored_cell(gb_rows *rows, const gb_column *column);

/* Adds every row of a query to a table. */
gb_status gb_add_stored_rows(gb_table *table, gb_store *store, gb_query query, int64_t id);

/* For a row of GB_QUERY_RESULTS: "buffered chunk=4096" and "cuda:0 H100 80GB HBM3". The caller
 * frees them. */
char *gb_variant_label(gb_rows *result);
char *gb_device_label(gb_rows *result);

/* As gb_variant_label, for a measured row. */
char *gb_measured_label(const json_t *row);

/* " (unchecked)" for the promise of an imported result, and otherwise "". */
const char *gb_unchecked_mark(const char *promise);

/* Of such a row. Without an interval, its ends are the median. */
gb_time gb_stored_time(gb_rows *result);

#endif
