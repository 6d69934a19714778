#include "results/selector.h"

#include <fnmatch.h>
#include <string.h>

#include <glib.h>

#include "base/text.h"

typedef enum { VARIANT, DEVICE, OPTIONS } option;

static const char *const option_names[] = {[VARIANT] = "variant", [DEVICE] = "device"};

static const char **list_of(gb_selector *selector, option which) {
    return which == VARIANT ? &selector->variants : &selector->devices;
}

/* Free them with g_strfreev. */
static char **names_in(gb_selector selector, option which) {
    const char *list = *list_of(&selector, which);
    /* An empty list holds one name, which nothing has. */
    char **names =
        list && !*list ? g_strdupv((char *[]){"", NULL}) : g_strsplit(list ? list : "", ",", 0);
    for (char **name = names; *name; name++)
        g_strstrip(*name);
    return names;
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
    char **names = names_in(*selector, which);
    bool is_found = !*names;
    for (char **name = names; *name; name++)
        is_found |= is_named(measurement, which, *name);
    g_strfreev(names);
    return is_found;
}

bool gb_selects(const gb_selector *selector, const gb_measurement_record *measurement) {
    const char *glob = selector->case_glob, *name = measurement->problem.name;
    return (!glob || strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0) &&
           passes(selector, VARIANT, measurement) && passes(selector, DEVICE, measurement);
}

void gb_keep_selected(const gb_selector *selector, gb_list *measurements) {
    size_t kept = 0;
    for (size_t i = 0; i < measurements->count; i++) {
        gb_measurement_record *each = gb_measurement_at(measurements, i);
        if (gb_selects(selector, each))
            *gb_measurement_at(measurements, kept++) = *each;
        else
            gb_free_details(each);
    }
    measurements->count = kept;
}

typedef struct {
    const gb_list *lists;
    size_t count;
} candidates;

static bool selects_any(gb_selector selector, candidates all) {
    for (const gb_list *list = all.lists; list < all.lists + all.count; list++)
        for (size_t i = 0; i < list->count; i++)
            if (gb_selects(&selector, gb_measurement_at(list, i)))
                return true;
    return false;
}

static gb_selector with_name(gb_selector selector, option which, const char *name) {
    *list_of(&selector, which) = name;
    return selector;
}

static gb_status fail_unknown(option which, const char *name, candidates all) {
    gb_list known = {.item_size = sizeof(char *)};
    for (const gb_list *list = all.lists; list < all.lists + all.count; list++) {
        for (size_t i = 0; i < list->count; i++) {
            const gb_measurement_record *each = gb_measurement_at(list, i);
            gb_add_distinct_text(&known, which == VARIANT ? each->variant : each->device->id);
        }
    }
    gb_status status = gb_fail_unknown(option_names[which], name, known.items, known.count);
    gb_free_texts(&known);
    return status;
}

/* Each name must select something: by itself, or together with the other options. */
static gb_status check_names(const gb_selector *selector, bool is_alone, candidates all) {
    gb_status status = GB_OK;
    for (option which = 0; which < OPTIONS; which++) {
        char **names = names_in(*selector, which);
        for (char **name = names; *name && !status; name++) {
            if (selects_any(with_name(is_alone ? (gb_selector){0} : *selector, which, *name), all))
                continue;
            status = is_alone
                         ? fail_unknown(which, *name, all)
                         : gb_fail(GB_BAD_INPUT,
                                   "no result of the %s \"%s\" matches the rest of the selection",
                                   option_names[which], *name);
        }
        g_strfreev(names);
    }
    return status;
}

gb_status gb_check_selector(const gb_selector *selector, const gb_list *lists, size_t list_count) {
    const candidates all = {lists, list_count};
    if (check_names(selector, true, all))
        return gb_failure();
    if (selector->case_glob && !selects_any((gb_selector){.case_glob = selector->case_glob}, all))
        return gb_fail(GB_BAD_INPUT,
                       "no result matches --case %s; --case must match a whole name, as "
                       "'*/k=4/*' does",
                       selector->case_glob);
    return check_names(selector, false, all);
}

gb_status gb_select(const gb_selector *selector, gb_list *lists, size_t list_count) {
    if (gb_check_selector(selector, lists, list_count))
        return gb_failure();
    for (size_t i = 0; i < list_count; i++)
        gb_keep_selected(selector, &lists[i]);
    return GB_OK;
}

char *gb_name_left_out(const gb_selector *selector, const gb_list *all, const gb_list *kept) {
    char *found = NULL;
    for (option which = 0; which < OPTIONS; which++) {
        char **names = names_in(*selector, which);
        for (char **name = names; *name && !found; name++) {
            gb_selector alone = with_name((gb_selector){0}, which, *name);
            if (selects_any(alone, (candidates){all, 1}) &&
                !selects_any(alone, (candidates){kept, 1}))
                found = g_strdup_printf("%s", *name);
        }
        g_strfreev(names);
    }
    return found;
}
