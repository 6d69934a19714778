#include "compare/filters.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/device_name.h"
#include "base/text.h"

typedef bool matcher(const gb_identity *result, const char *wanted);

static bool is_variant(const gb_identity *result, const char *wanted) {
    return strcasecmp(wanted, result->variant) == 0;
}

static bool is_device(const gb_identity *result, const char *wanted) {
    return gb_selects_device(wanted,
                             (gb_device_names){result->backend, result->device, result->device_name,
                                               result->platform, NULL});
}

static bool matches_any(const gb_identity *result, const char *comma_list, matcher *matches) {
    if (!comma_list)
        return true;
    g_auto(GStrv) wanted = gb_split_commas(comma_list);
    bool found = false;
    for (size_t i = 0; wanted[i]; i++)
        found |= strcasecmp(wanted[i], "all") == 0 || matches(result, wanted[i]);
    return found;
}

bool gb_filters_allow(const gb_filters *filters, const gb_identity *result) {
    const char *glob = filters->case_glob;
    return (!glob || strcmp(glob, result->name) == 0 || fnmatch(glob, result->name, 0) == 0) &&
           matches_any(result, filters->variants, is_variant) &&
           matches_any(result, filters->devices, is_device);
}

bool gb_filters_allow_row(const gb_filters *filters, const json_t *row) {
    gb_identity result = {gb_fetched_text(row, "name"),        gb_fetched_text(row, "variant"),
                          gb_fetched_text(row, "device"),      gb_fetched_text(row, "backend"),
                          gb_fetched_text(row, "device_name"), gb_fetched_text(row, "platform")};
    return row && gb_filters_allow(filters, &result);
}

void gb_filter_measured(const gb_filters *filters, json_t *rows) {
    for (size_t i = json_array_size(rows); i-- > 0;)
        if (!gb_filters_allow_row(filters, json_array_get(rows, i)))
            json_array_remove(rows, i);
}

static bool selects_any(gb_filters filters, const json_t *rows) {
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (gb_filters_allow_row(&filters, json_array_get(rows, i)))
            return true;
    return false;
}

/* One name of --variant or --device. */
typedef struct {
    const char *column;
    char *text;
    gb_filters alone, with_others; /* the latter keeps the other two options */
} name;

static void add_names(gb_list *names, const gb_filters *filters, bool are_devices) {
    const char *comma_list = are_devices ? filters->devices : filters->variants;
    g_autofree char **texts = comma_list ? gb_split_commas(comma_list) : NULL;
    for (size_t i = 0; texts && texts[i]; i++) {
        name each = {are_devices ? "device" : "variant", texts[i], {0}, *filters};
        if (are_devices)
            each.alone.devices = each.with_others.devices = each.text;
        else
            each.alone.variants = each.with_others.variants = each.text;
        gb_list_add(names, &each);
    }
}

static gb_list names_in(const gb_filters *filters) {
    gb_list names = {.item_size = sizeof(name)};
    add_names(&names, filters, false);
    add_names(&names, filters, true);
    return names;
}

static void free_names(gb_list *names) {
    for (size_t i = 0; i < names->count; i++)
        free(((name *)names->items)[i].text);
    gb_list_free(names);
}

static gb_status fail_unknown(const name *wanted, const json_t *rows) {
    gb_list known = {.item_size = sizeof(char *)};
    for (size_t i = 0; i < json_array_size(rows); i++)
        gb_add_distinct_text(&known, gb_fetched_text(json_array_get(rows, i), wanted->column));
    gb_status status = gb_fail_unknown(wanted->column, wanted->text, known.items, known.count);
    gb_free_texts(&known);
    return status;
}

gb_status gb_check_filters(const gb_filters *filters, const json_t *rows) {
    gb_list list = names_in(filters);
    const name *names = list.items;
    gb_status status = GB_OK;
    for (size_t i = 0; i < list.count && !status; i++)
        if (!selects_any(names[i].alone, rows))
            status = fail_unknown(&names[i], rows);
    if (!status && filters->case_glob &&
        !selects_any((gb_filters){.case_glob = filters->case_glob}, rows))
        status = gb_fail(GB_BAD_INPUT,
                         "no result matches --case %s; --case must match a whole name, as "
                         "'*/k=4/*' does",
                         filters->case_glob);
    for (size_t i = 0; i < list.count && !status; i++)
        if (!selects_any(names[i].with_others, rows))
            status = gb_fail(GB_BAD_INPUT,
                             "no result of the %s \"%s\" matches the rest of the selection",
                             names[i].column, names[i].text);
    free_names(&list);
    return status;
}

char *gb_find_dropped_name(const gb_filters *filters, const json_t *all, const json_t *kept) {
    gb_list list = names_in(filters);
    const name *names = list.items;
    char *dropped = NULL;
    for (size_t i = 0; i < list.count && !dropped; i++)
        if (selects_any(names[i].alone, all) && !selects_any(names[i].alone, kept))
            dropped = gb_format("%s", names[i].text);
    free_names(&list);
    return dropped;
}
