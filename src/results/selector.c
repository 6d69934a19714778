#include "results/records.h"

#include <fnmatch.h>

static bool has_device(const char *list, const gb_device_info *device) {
    g_auto(GStrv) names = gb_split_commas(list);
    for (char **name = names; *name; name++)
        if (strcasecmp(*name, "all") == 0 || gb_selects_device(*name, device))
            return true;
    return false;
}

bool gb_selects(const gb_selector *selector, const gb_measurement_record *measurement) {
    const char *glob = selector->case_glob, *name = measurement->problem.name;
    return (!glob || strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0) &&
           gb_list_allows(selector->variants, measurement->variant) &&
           (!selector->devices || has_device(selector->devices, measurement->device));
}

void gb_keep_selected(const gb_selector *selector, GArray *measurements) {
    size_t kept = 0;
    GB_EACH_IN (const gb_measurement_record, each, measurements)
        if (gb_selects(selector, each))
            *gb_measurement_at(measurements, kept++) = *each;
    g_array_set_size(measurements, kept);
}

static bool selects_any(gb_selector selector, const GArray *all) {
    GB_EACH_IN (const gb_measurement_record, each, all)
        if (gb_selects(&selector, each))
            return true;
    return false;
}

/* One name of --variant or --device: by itself, and together with the other options. */
typedef struct {
    const char *option, *name;
    gb_selector alone, together;
} term;

static GArray *terms_of(const gb_selector *selector) {
    GArray *terms = GB_ARRAY_OF(term);
    g_auto(GStrv) variants = selector->variants ? gb_split_commas(selector->variants) : NULL;
    g_auto(GStrv) devices = selector->devices ? gb_split_commas(selector->devices) : NULL;
    for (char **each = variants; each && *each; each++) {
        const char *name = gb_intern("%s", *each);
        gb_append(terms, &(term){"variant",
                                 name,
                                 {.variants = name},
                                 {selector->case_glob, name, selector->devices}});
    }
    for (char **each = devices; each && *each; each++) {
        const char *name = gb_intern("%s", *each);
        gb_append(terms, &(term){"device",
                                 name,
                                 {.devices = name},
                                 {selector->case_glob, selector->variants, name}});
    }
    return terms;
}

static gb_status fail_unknown(const term *unknown, const GArray *all) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    GB_EACH_IN (const gb_measurement_record, each, all)
        gb_text_index(known, unknown->alone.variants ? each->variant : each->device->id);
    return gb_fail_unknown(unknown->option, unknown->name, (const char *const *)known->pdata,
                           known->len);
}

gb_status gb_select(const gb_selector *selector, GArray *measurements) {
    g_autoptr(GArray) terms = terms_of(selector);
    GB_EACH_IN (const term, each, terms)
        if (!selects_any(each->alone, measurements))
            return fail_unknown(each, measurements);
    if (selector->case_glob &&
        !selects_any((gb_selector){.case_glob = selector->case_glob}, measurements))
        return gb_fail(GB_BAD_INPUT,
                       "no result matches --case %s; --case must match a whole name, as "
                       "'*/k=4/*' does",
                       selector->case_glob);
    GB_EACH_IN (const term, each, terms)
        if (!selects_any(each->together, measurements))
            return gb_fail(GB_BAD_INPUT,
                           "no result of the %s \"%s\" matches the rest of the selection",
                           each->option, each->name);
    gb_keep_selected(selector, measurements);
    return GB_OK;
}

char *gb_name_left_out(const gb_selector *selector, const GArray *all, const GArray *kept) {
    g_autoptr(GArray) terms = terms_of(selector);
    GB_EACH_IN (const term, each, terms)
        if (selects_any(each->alone, all) && !selects_any(each->alone, kept))
            return g_strdup(each->name);
    return NULL;
}
