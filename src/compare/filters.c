#include "compare/filters.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"

typedef bool matcher(const gb_identity *result, const char *wanted);

static bool is_variant(const gb_identity *result, const char *wanted) {
    return strcmp(wanted, result->variant) == 0;
}

static bool mentions(const char *text, const char *part) {
    return text && strcasestr(text, part);
}

static bool is_device(const gb_identity *result, const char *wanted) {
    if (strcmp(wanted, result->backend) == 0 || strcmp(wanted, result->device) == 0)
        return true;
    size_t length = strlen(result->backend);
    if (strncmp(wanted, result->backend, length) != 0 || wanted[length] != ':')
        return false;
    const char *part = wanted + length + 1;
    bool is_index = !part[strspn(part, "0123456789")];
    return !is_index && (mentions(result->device_name, part) || mentions(result->platform, part));
}

static bool matches_any(const gb_identity *result, const char *comma_list, matcher *matches) {
    if (!comma_list)
        return true;
    gb_list list = gb_split_commas(comma_list);
    const char *const *wanted = list.items;
    bool found = false;
    for (size_t i = 0; i < list.count; i++)
        found |= strcmp(wanted[i], "all") == 0 || matches(result, wanted[i]);
    gb_free_texts(&list);
    return found;
}

bool gb_filters_allow(const gb_filters *filters, const gb_identity *result) {
    const char *glob = filters->case_glob;
    return (!glob || strcmp(glob, result->name) == 0 || fnmatch(glob, result->name, 0) == 0) &&
           matches_any(result, filters->variants, is_variant) &&
           matches_any(result, filters->devices, is_device);
}

void gb_filter_measured(const gb_filters *filters, json_t *rows) {
    for (size_t i = json_array_size(rows); i-- > 0;) {
        const json_t *row = json_array_get(rows, i);
        gb_identity result = {
            gb_fetched_text(row, "name"),        gb_fetched_text(row, "variant"),
            gb_fetched_text(row, "device"),      gb_fetched_text(row, "backend"),
            gb_fetched_text(row, "device_name"), gb_fetched_text(row, "platform")};
        if (!gb_filters_allow(filters, &result))
            json_array_remove(rows, i);
    }
}
