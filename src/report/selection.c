#include "report/selection.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

typedef bool matcher(gb_rows *result, const char *wanted);

static bool is_case(gb_rows *result, const char *glob) {
    const char *name = gb_row_text(result, "case");
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

static bool is_variant(gb_rows *result, const char *wanted) {
    return strcmp(wanted, "all") == 0 || strcmp(wanted, gb_row_text(result, "variant")) == 0;
}

static bool mentions(const char *text, const char *part) {
    return text && strcasestr(text, part);
}

static bool is_device(gb_rows *result, const char *wanted) {
    const char *backend = gb_row_text(result, "backend");
    if (strcmp(wanted, "all") == 0 || strcmp(wanted, backend) == 0 ||
        strcmp(wanted, gb_row_text(result, "device")) == 0)
        return true;
    size_t length = strlen(backend);
    if (strncmp(wanted, backend, length) != 0 || wanted[length] != ':')
        return false;
    const char *part = wanted + length + 1;
    bool is_index = !part[strspn(part, "0123456789")];
    return !is_index && (mentions(gb_row_text(result, "device_name"), part) ||
                         mentions(gb_row_text(result, "platform"), part));
}

static bool matches_any(gb_rows *result, const char *comma_list, matcher *matches) {
    if (!comma_list)
        return true;
    gb_list wanted = gb_split_commas(comma_list);
    bool found = false;
    for (size_t i = 0; i < wanted.count; i++)
        found |= matches(result, ((char **)wanted.items)[i]);
    gb_free_texts(&wanted);
    return found;
}

static bool is_selected(const gb_selection *selection, gb_rows *result) {
    return (!selection->case_glob || is_case(result, selection->case_glob)) &&
           matches_any(result, selection->variants, is_variant) &&
           matches_any(result, selection->devices, is_device);
}

gb_status gb_visit_results(const gb_selection *selection, gb_result_visitor *visit, void *context) {
    gb_rows *results = gb_store_query(selection->store, GB_QUERY_RESULTS, selection->run_id);
    gb_status status = GB_OK;
    while (!status && gb_rows_next(results))
        if (is_selected(selection, results))
            status = visit(selection->store, results, context);
    return gb_rows_close(results) ? gb_failure() : status;
}

static void add_distinct(gb_list *texts, const char *text) {
    for (size_t i = 0; i < texts->count; i++)
        if (strcmp(((char **)texts->items)[i], text) == 0)
            return;
    *(char **)gb_list_add(texts, NULL) = gb_format("%s", text);
}

static gb_status check_name(const gb_selection *selection, const char *column, const char *wanted,
                            matcher *matches) {
    gb_list names = {.item_size = sizeof(char *)};
    gb_rows *results = gb_store_query(selection->store, GB_QUERY_RESULTS, selection->run_id);
    bool found = false;
    while (!found && gb_rows_next(results)) {
        found = matches(results, wanted);
        add_distinct(&names, gb_row_text(results, column));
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
