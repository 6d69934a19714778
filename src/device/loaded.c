#include "device/loaded.h"

#include <dlfcn.h>
#include <link.h>

#include <jansson.h>

#include "base/files.h"
#include "base/text.h"
#include "device/state.h"

enum { LARGEST_FILE = 64 << 20 }; /* a larger one is a vendor's */

void gb_note_loaded(gb_device *device, const char *path) {
    gb_add_distinct_text(device->totals.loaded, path);
}

/* NULL unless it is loaded, and is not the system's. */
static struct link_map *find_library(const char *name) {
    void *handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    struct link_map *map = NULL;
    if (!handle)
        return NULL;
    dlinfo(handle, RTLD_DI_LINKMAP, &map);
    dlclose(handle);
    return g_regex_match_simple("^(/usr)?/lib(64)?/", map->l_name, G_REGEX_RAW, 0) ? NULL : map;
}

void gb_note_linked(gb_device *device, const char *path) {
    g_autoptr(GPtrArray) maps = g_ptr_array_new();
    struct link_map *own = find_library(path);
    if (own)
        g_ptr_array_add(maps, own);
    for (size_t i = 0; i < maps->len; i++) {
        const ElfW(Dyn) *first = ((struct link_map *)maps->pdata[i])->l_ld, *table = first;
        while (table->d_tag != DT_STRTAB)
            table++;
        const char *names = (const char *)table->d_un.d_ptr; // NOLINT(performance-no-int-to-ptr)
        for (const ElfW(Dyn) *entry = first; entry->d_tag != DT_NULL; entry++) {
            struct link_map *map =
                entry->d_tag == DT_NEEDED ? find_library(names + entry->d_un.d_val) : NULL;
            if (!map || g_ptr_array_find(maps, map, NULL))
                continue;
            g_ptr_array_add(maps, map);
            gb_note_loaded(device, map->l_name);
        }
    }
}

char *gb_loaded_json(const gb_device *device) {
    json_auto_t *files = json_object();
    for (size_t i = 0; i < device->totals.loaded->len; i++) {
        g_autofree char *path = g_canonicalize_filename(device->totals.loaded->pdata[i], NULL);
        gb_digest digest = gb_digest_file(path, LARGEST_FILE);
        if (*digest.hex)
            json_object_set_new(files, path, json_string(digest.hex));
    }
    return json_object_size(files) ? json_dumps(files, JSON_COMPACT) : NULL;
}

const char *gb_find_changed_file(const char *json) {
    json_auto_t *files = json_loads(json, 0, NULL);
    const char *path = NULL;
    json_t *then = NULL;
    json_object_foreach(files, path, then) {
        gb_digest now = gb_digest_file(path, LARGEST_FILE);
        if (*now.hex && g_strcmp0(now.hex, json_string_value(then)) != 0)
            return gb_intern("%s", path);
    }
    return NULL;
}

gb_digest gb_digest_of_loaded(const char *json) {
    json_auto_t *files = json_loads(json, 0, NULL);
    const char *path = NULL;
    json_t *each = NULL;
    gb_digest all = {""};
    json_object_foreach(files, path, each) {
        all = gb_digest_extend(all, json_is_string(each) ? json_string_value(each) : "");
    }
    return all;
}
