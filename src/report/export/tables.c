/* The store's own tables, with the columns that `show` gives programs. */
#include "report/export/export.h"
#include "results/print.h"

static gb_status print_run(const gb_export *job, const bool *wanted, gb_table_format format) {
    const gb_selection *s = &job->study->runs->selection;
    return gb_print_run((gb_stored_run){s->store, s->run_id},
                        &(gb_selector){s->case_glob, s->variants, s->devices}, wanted, format,
                        job->out);
}

gb_status gb_export_json(const gb_export *job) {
    const bool wanted[GB_DETAIL_COUNT] = {[GB_DETAIL_STAGES] = true,
                                          [GB_DETAIL_METRICS] = true,
                                          [GB_DETAIL_WORKERS] = true,
                                          [GB_DETAIL_DATAPOINTS] = job->has_datapoints};
    return print_run(job, wanted, GB_FORMAT_JSON);
}

gb_status gb_export_csv(const gb_export *job) {
    const bool wanted[GB_DETAIL_COUNT] = {[GB_DETAIL_DATAPOINTS] = job->has_datapoints};
    return print_run(job, wanted, GB_FORMAT_CSV);
}
