#include "report/labels.h"

#include <stdlib.h>
#include <string.h>

#include "format/cell.h"
#include "format/escape.h"
#include "report/keep.h"
#include "report/stored.h"

enum { LONGEST_RUN_NAME = 24 };

char *gb_case_title(const char *name) {
    char *title = gb_new(strlen(name) + 1, 2), *end = title;
    const char *separator = ": ";
    for (; *name; name++) {
        if (*name != '/') {
            *end++ = *name;
            continue;
        }
        end = stpcpy(end, separator);
        separator = ", ";
    }
    return title;
}

const char *gb_case_heading(const gb_study_case *problem) {
    size_t length = strlen(problem->entries->algorithm);
    bool has_prefix = strncmp(problem->name, problem->entries->algorithm, length) == 0 &&
                      problem->name[length] == '/';
    return has_prefix ? problem->title + length + strlen(": ") : problem->title;
}

const char *gb_device_model(const gb_entry *entry) {
    const char *rest = entry->device_label + strlen(entry->device);
    return rest + (*rest == ' ');
}

static bool setting_varies(const gb_study_case *problem, json_t *const *settings, size_t entry,
                           const char *key) {
    for (size_t i = 0; i < problem->count; i++)
        if (strcmp(problem->entries[i].variant, problem->entries[entry].variant) == 0 &&
            !json_equal(json_object_get(settings[i], key), json_object_get(settings[entry], key)))
            return true;
    return false;
}

/* " KEY=VALUE" for each that varies, or "/KEY=VALUE" for all. */
static const char *settings_text(const gb_study_case *problem, json_t *const *settings,
                                 size_t entry, bool varying_only, gb_list *memory) {
    const char *text = "";
    for (void *at = json_object_iter(settings[entry]); at;
         at = json_object_iter_next(settings[entry], at)) {
        const char *key = json_object_iter_key(at);
        if (!varying_only || setting_varies(problem, settings, entry, key))
            text = gb_keep_text(memory, "%s%c%s=%s", text, varying_only ? ' ' : '/', key,
                                (char *)gb_keep(memory, gb_json_text(json_object_iter_value(at))));
    }
    return text;
}

static const char *run_suffix(const gb_study_case *problem, const gb_entry *entry,
                              gb_list *memory) {
    for (size_t i = 0; i < problem->count; i++) {
        if (problem->entries[i].run == entry->run)
            continue;
        char *name = gb_keep(memory, gb_valid_utf8(entry->run->name));
        gb_shorten_text(name, LONGEST_RUN_NAME);
        return gb_keep_text(memory, " (%s)", name);
    }
    return "";
}

static const char *on_device(const gb_entry *entry, const char *variant, gb_list *memory) {
    return strcmp(entry->variant, entry->device) == 0
               ? variant
               : gb_keep_text(memory, "%s on %s", variant, entry->device);
}

const char *gb_runless_entry_label(const gb_entry *entry, gb_list *memory) {
    return on_device(entry, entry->runless_label, memory);
}

void gb_label_entries(const gb_study_case *problem, gb_list *memory) {
    json_t **settings = gb_new(problem->count, sizeof(json_t *));
    for (size_t i = 0; i < problem->count; i++)
        settings[i] = json_loads(problem->entries[i].settings, 0, NULL);
    for (size_t i = 0; i < problem->count; i++) {
        gb_entry *entry = &problem->entries[i];
        const char *mark = gb_unchecked_mark(entry->promise);
        entry->runless_label =
            gb_keep_text(memory, "%s%s%s", entry->variant,
                         settings_text(problem, settings, i, true, memory), mark);
        entry->variant_label =
            gb_keep_text(memory, "%s%s", entry->runless_label, run_suffix(problem, entry, memory));
        entry->label = on_device(entry, entry->variant_label, memory);
        const char *name =
            gb_keep_text(memory, "%s/%s%s/%s%s", entry->case_name, entry->variant,
                         settings_text(problem, settings, i, false, memory), entry->device, mark);
        entry->full_name = gb_keep(memory, gb_escape_terminal(name));
    }
    for (size_t i = 0; i < problem->count; i++)
        json_decref(settings[i]);
    free(settings);
}
