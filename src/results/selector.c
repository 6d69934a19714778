#include "results/selector.h"

#include <fnmatch.h>

typedef enum { VARIANT, DEVICE, OPTIONS } option;

static const char *const option_names[] = {[VARIANT] = "variant", [DEVICE] = "device"};

/* For g_strfreev. */
static char **names_in(const gb_selector *selector, option which) {
    const char *list = which == VARIANT ? selector->variants : selector->devices;
    return list ? gb_split_commas(list) : gb_new(1, sizeof(char *));
}

static gb_selector with_name(gb_selector selector, option which, const char *name) {
    *(which == VARIANT ? &selector.variants : &selector.devices) = name;
    return selector;
}

static bool is_named(const gb_measurement_record *measurement, option which, const char *name) {
    const gb_device_info *device = measurement->device;
    if (strcasecmp(name, "all") == 0)
        return true;
    if (which == VARIANT)
        return strcasecmp(name, measurement->variant) == 0;
    return gb_selects_device(name, (gb_device_names){device->backend, device->id, device->name,
                                                     device->platform, device->vendor});
}

static bool passes(const gb_selector *selector, option which,
                   const gb_measurement_record *measurement) {
    g_auto(GStrv) names = names_in(selector, which);
    bool is_found = !*names;
    for (char **name = names; *name; name++)
        is_found |= is_named(measurement, which, *name);
    return is_found;
}

bool gb_selects(const gb_selector *selector, const gb_measurement_record *measurement) {
    const char *glob = selector->case_glob, *name = measurement->problem.name;
    return (!glob || strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0) &&
           passes(selector, VARIANT, measurement) && passes(selector, DEVICE, measurement);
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

static gb_status fail_unknown(option which, const char *name, const GArray *all) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    GB_EACH_IN (const gb_measurement_record, each, all)
        gb_text_index(known, which == VARIANT ? each->variant : each->device->id);
    return gb_fail_unknown(option_names[which], name, (const char *const *)known->pdata,
                           known->len);
}

/* Each name must select something: by itself, or together with the other options. */
static gb_status check_names(const gb_selector *selector, bool is_alone, const GArray *all) {
    for (option which = 0; which < OPTIONS; which++) {
        g_auto(GStrv) names = names_in(selector, which);
        for (char **name = names; *name; name++) {
            if (selects_any(with_name(is_alone ? (gb_selector){0} : *selector, which, *name), all))
                continue;
            return is_alone
                       ? fail_unknown(which, *name, all)
                       : gb_fail(GB_BAD_INPUT,
                                 "no result of the %s \"%s\" matches the rest of the selection",
                                 option_names[which], *name);
        }
    }
    return GB_OK;
}

gb_status gb_select(const gb_selector *selector, GArray *measurements) {
    if (check_names(selector, true, measurements))
        return gb_failure();
    if (selector->case_glob &&
        !selects_any((gb_selector){.case_glob = selector->case_glob}, measurements))
        return gb_fail(GB_BAD_INPUT,
                       "no result matches --case %s; --case must match a whole name, as "
                       "'*/k=4/*' does",
                       selector->case_glob);
    if (check_names(selector, false, measurements))
        return gb_failure();
    gb_keep_selected(selector, measurements);
    return GB_OK;
}

char *gb_name_left_out(const gb_selector *selector, const GArray *all, const GArray *kept) {
    for (option which = 0; which < OPTIONS; which++) {
        g_auto(GStrv) names = names_in(selector, which);
        for (char **name = names; *name; name++) {
            gb_selector alone = with_name((gb_selector){0}, which, *name);
            if (selects_any(alone, all) && !selects_any(alone, kept))
                return g_strdup(*name);
        }
    }
    return NULL;
}
