#include "report/selection.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

static bool passes(const gb_filters *filters, gb_rows *result) {
    return gb_filters_allow(filters,
                            &(gb_identity){.name = gb_row_text(result, "case"),
                                           .variant = gb_row_text(result, "variant"),
                                           .device = gb_row_text(result, "device"),
                                           .backend = gb_row_text(result, "backend"),
                                           .device_name = gb_row_text(result, "device_name"),
                                           .platform = gb_row_text(result, "platform")});
}

typedef bool matcher(gb_rows *result, const char *wanted);

static bool is_variant(gb_rows *result, const char *wanted) {
    return passes(&(gb_filters){.variants = wanted}, result);
}

static bool is_device(gb_rows *result, const char *wanted) {
    return passes(&(gb_filters){.devices = wanted}, result);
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

static gb_status check_name(const gb_selection *selection, const char *column, const char *wanted,
                            matcher *matches) {
    gb_list names = {.item_size = sizeof(char *)};
    gb_rows *results = gb_store_query(selection->store, GB_QUERY_RESULTS, selection->run_id);
    bool found = false;
    while (!found && gb_rows_next(results)) {
        found = matches(results, wanted);
        gb_add_distinct_text(&names, gb_row_text(results, column));
    }
    gb_status status = gb_rows_close(results);
    if (!status && !found) {
        gb_fail_unknown(column, wanted, names.items, names.count);
        status =
            gb_fail(GB_BAD_INPUT, "run %" PRId64 ": %s", selection->run_id, gb_error_message());
    }
    gb_free_texts(&names);
    return status;
}

static gb_status check_names(const gb_selection *selection, const char *column,
                             const char *comma_list, matcher *matches) {
    if (!comma_list)
        return GB_OK;
    gb_list wanted = gb_split_commas(comma_list);
    gb_status status = GB_OK;
    for (size_t i = 0; i < wanted.count && !status; i++)
        status = check_name(selection, column, ((char **)wanted.items)[i], matches);
    gb_free_texts(&wanted);
    return status;
}

static gb_status note_result(gb_store *store, gb_rows *result, void *found) {
    (void)store, (void)result;
    *(bool *)found = true;
    return GB_OK;
}

gb_status gb_check_selection(const gb_selection *selection) {
    if (!selection->case_glob && !selection->variants && !selection->devices)
        return GB_OK;
    bool found = false;
    if (check_names(selection, "variant", selection->variants, is_variant) ||
        check_names(selection, "device", selection->devices, is_device) ||
        gb_visit_results(selection, note_result, &found))
        return gb_failure();
    if (found)
        return GB_OK;
    return gb_fail(
        GB_BAD_INPUT, "no result of run %" PRId64 " matches the selection%s", selection->run_id,
        selection->case_glob ? "; --case must match a whole name, as '*/k=4/*' does" : "");
}
