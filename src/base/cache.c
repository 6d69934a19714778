#include "base/cache.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/list.h"

enum { SEAL_SIZE = sizeof(gb_digest) - 1, LARGEST_ENTRY = 1 << 30 };

static gb_digest seal(gb_digest key, const void *contents, size_t size) {
    return gb_digest_extend(gb_digest_bytes(contents, size), key.hex);
}

char *gb_cache_get(const char *kind, gb_digest key, size_t *size) {
    char *path = gb_cache_path(kind, key.hex), *entry = NULL;
    size_t entry_size = 0;
    gb_status status = gb_read_file(path, LARGEST_ENTRY, &entry, &entry_size);
    free(path);
    if (!status && entry_size >= SEAL_SIZE) {
        *size = entry_size - SEAL_SIZE;
        if (memcmp(entry + *size, seal(key, entry, *size).hex, SEAL_SIZE) == 0) {
            entry[*size] = '\0';
            return entry;
        }
    }
    free(entry);
    return NULL;
}

void gb_cache_put(const char *kind, gb_digest key, const void *contents, size_t size) {
    char *path = gb_cache_path(kind, key.hex), *entry = gb_new(size + SEAL_SIZE, 1);
    memcpy(entry, contents, size);
    memcpy(entry + size, seal(key, contents, size).hex, SEAL_SIZE);
    gb_write_file(path, entry, size + SEAL_SIZE);
    free(entry);
    free(path);
}
