#include "base/cache.h"

#include <string.h>

#include <glib.h>

#include "base/files.h"
#include "base/list.h"

enum { SEAL_SIZE = sizeof(gb_digest) - 1, LARGEST_ENTRY = 1 << 30 };

static gb_digest seal(gb_digest key, const void *contents, size_t size) {
    return gb_digest_extend(gb_digest_bytes(contents, size), key.hex);
}

char *gb_cache_get(const char *kind, gb_digest key, size_t *size) {
    g_autofree char *path = gb_cache_path(kind, key.hex), *entry = NULL;
    size_t entry_size = 0;
    if (gb_read_file(path, LARGEST_ENTRY, &entry, &entry_size) || entry_size < SEAL_SIZE)
        return NULL;
    *size = entry_size - SEAL_SIZE;
    if (memcmp(entry + *size, seal(key, entry, *size).hex, SEAL_SIZE) != 0)
        return NULL;
    entry[*size] = '\0';
    return g_steal_pointer(&entry);
}

void gb_cache_put(const char *kind, gb_digest key, const void *contents, size_t size) {
    g_autofree char *path = gb_cache_path(kind, key.hex), *entry = gb_new(size + SEAL_SIZE, 1);
    memcpy(entry, contents, size);
    memcpy(entry + size, seal(key, contents, size).hex, SEAL_SIZE);
    gb_write_file(path, entry, size + SEAL_SIZE);
}
