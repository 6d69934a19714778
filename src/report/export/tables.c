/* The store's own tables, with the columns that `show` gives programs. */
#include "report/export/export.h"
#include "results/print.h"

gb_status gb_export_json(const gb_export *job) {
    const bool wanted[GB_DETAIL_COUNT] = {[GB_DETAIL_STAGES] = true,
                                          [GB_DETAIL_METRICS] = true,
                                          [GB_DETAIL_WORKERS] = true,
                                          [GB_DETAIL_DATAPOINTS] = job->has_datapoints};
    return gb_print_run(job->study->runs->stored, &job->study->selector, wanted, GB_FORMAT_JSON,
                        job->out);
}

gb_status gb_export_csv(const gb_export *job) {
    const bool wanted[GB_DETAIL_COUNT] = {[GB_DETAIL_DATAPOINTS] = job->has_datapoints};
    return gb_print_run(job->study->runs->stored, &job->study->selector, wanted, GB_FORMAT_CSV,
                        job->out);
}
