/* Stored results, gathered by case for drawing. */
#ifndef GB_REPORT_SERIES_H
#define GB_REPORT_SERIES_H

#include "report/selection.h"

typedef struct {
    int64_t iteration, median;
} gb_iteration_time;

/* One measurement. Its labels are one line each. */
typedef struct {
    char *variant, *device; /* the device's label names the run too, when there are several */
    char *remark;           /* why there is no time; NULL when there is one */
    char device_id[GB_NAME_SIZE];
    const char *colour;
    int point_type, dash_type;
    int64_t median, median_low, median_high;
    gb_list iterations; /* of gb_iteration_time */
} gb_series;

typedef struct {
    char *name, *input_digest;
    gb_list series; /* of gb_series, with each variant's together */
} gb_case_series;

/* Adds a run's results to a list of gb_case_series. run_name is NULL for a run on its own. */
gb_status gb_gather_series(const gb_selection *selection, const char *run_name, int run_index,
                           gb_list *cases);
void gb_free_series(gb_list *cases);

/* The index after the last series that shares the variant of series `first`. */
size_t gb_variant_end(const gb_case_series *problem, size_t first);

#endif
