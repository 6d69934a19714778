#include "report/selection.h"

static bool passes(const gb_filters *filters, gb_rows *result) {
    return gb_filters_allow(filters,
                            &(gb_identity){.name = gb_row_text(result, "case"),
                                           .variant = gb_row_text(result, "variant"),
                                           .device = gb_row_text(result, "device"),
                                           .backend = gb_row_text(result, "backend"),
                                           .device_name = gb_row_text(result, "device_name"),
                                           .platform = gb_row_text(result, "platform")});
}

gb_filters gb_filters_of(const gb_selection *selection) {
    return (gb_filters){selection->case_glob, selection->variants, selection->devices};
}

gb_status gb_visit_results(const gb_selection *selection, gb_result_visitor *visit, void *context) {
    const gb_filters filters = gb_filters_of(selection);
    gb_rows *results = gb_store_query(selection->store, GB_QUERY_RESULTS, selection->run_id);
    gb_status status = GB_OK;
    while (!status && gb_rows_next(results))
        if (passes(&filters, results))
            status = visit(selection->store, results, context);
    return gb_rows_close(results) ? gb_failure() : status;
}
