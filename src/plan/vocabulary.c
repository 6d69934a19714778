#include "plan/vocabulary.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "plan/plan.h"

/* A name's index in a list of const char *, or the list's length. */
static size_t find(const gb_list *names, const char *name) {
    size_t i = 0;
    while (i < names->count && strcasecmp(((const char **)names->items)[i], name) != 0)
        i++;
    return i;
}

static void add_name(gb_list *names, const char *name) {
    if (find(names, name) == names->count)
        gb_list_add(names, &name);
}

static gb_status require_known(const gb_list *names, const char *what, const char *name,
                               const char *where) {
    if (find(names, name) < names->count)
        return GB_OK;
    gb_fail_unknown(what, name, names->items, names->count);
    return gb_fail(GB_BAD_INPUT, "%s: %s", where, gb_error_message());
}

static gb_status require_all_known(const gb_list *names, const char *what, const char *list,
                                   const char *where) {
    if (!list)
        return GB_OK;
    gb_list items = gb_split_commas(list);
    gb_status status = GB_OK;
    for (size_t i = 0; i < items.count && !status; i++)
        status = require_known(names, what, ((char **)items.items)[i], where);
    gb_free_texts(&items);
    return status;
}

bool gb_list_allows(const char *list, const char *name) {
    if (!list)
        return true;
    gb_list items = gb_split_commas(list);
    bool allows = find(&items, name) < items.count || find(&items, "all") < items.count;
    gb_free_texts(&items);
    return allows;
}

gb_status gb_section_algorithm(const gb_algorithm *const *algorithms, const gb_section *section,
                               const gb_algorithm **algorithm) {
    gb_list names = {.item_size = sizeof(char *)};
    for (const gb_algorithm *const *each = algorithms; *each; each++)
        gb_list_add(&names, &(*each)->name);
    const gb_entry *entry = gb_entry_named(&section->entries, "algorithm");
    char *name = entry ? gb_format("%s", entry->value)
                       : gb_format("%.*s", (int)strcspn(section->title, " \t:"), section->title);
    gb_status status =
        require_known(&names, "algorithm", name, entry ? entry->where : section->where);
    *algorithm = algorithms[find(&names, name)];
    free(name);
    gb_list_free(&names);
    return status;
}

static void add_params(gb_list *names, const gb_param *table) {
    for (; table && table->name; table++)
        add_name(names, table->name);
}

gb_status gb_check_keys(const gb_algorithm *const *algorithms, const gb_list *entries,
                        bool in_section) {
    static const char *const section_keys[] = {"algorithm", "size",           "variant",
                                               "input",     "gate_threshold", NULL};
    gb_list names = {.item_size = sizeof(char *)};
    for (; *algorithms; algorithms++) {
        add_params(&names, (*algorithms)->params);
        for (const gb_variant *variant = (*algorithms)->variants; variant->name; variant++)
            add_params(&names, variant->settings);
    }
    for (const char *const *key = section_keys; in_section && *key; key++)
        add_name(&names, *key);
    gb_status status = GB_OK;
    for (size_t i = 0; i < entries->count && !status; i++) {
        const gb_entry *entry = (const gb_entry *)entries->items + i;
        status = require_known(&names, "key", entry->key, entry->where);
    }
    gb_list_free(&names);
    return status;
}

gb_status gb_check_variants(const gb_algorithm *const *algorithms, const char *list,
                            const char *where) {
    gb_list names = {.item_size = sizeof(char *)};
    for (; *algorithms; algorithms++)
        for (const gb_variant *variant = (*algorithms)->variants; variant->name; variant++)
            add_name(&names, variant->name);
    add_name(&names, GB_REFERENCE_VARIANT);
    add_name(&names, "all");
    gb_status status = require_all_known(&names, "variant", list, where);
    gb_list_free(&names);
    return status;
}

gb_status gb_check_sizes(const char *list, const char *where) {
    static const char *sizes[] = {"smoke", "default", "full"};
    gb_list names = {.item_size = sizeof(char *), .count = 3, .items = sizes};
    return require_all_known(&names, "size", list, where);
}
