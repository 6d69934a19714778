/* Entries on disk that can always be made again. Each carries a digest of itself, so a damaged one
 * reads as missing. */
#ifndef GB_BASE_CACHE_H
#define GB_BASE_CACHE_H

#include "base/digest.h"

/* NULL when it is missing. The caller frees the contents, which end in an uncounted NUL. */
char *gb_cache_get(const char *kind, gb_digest key, size_t *size);

/* A cache that cannot be written costs time and nothing else, so this does not fail. */
void gb_cache_put(const char *kind, gb_digest key, const void *contents, size_t size);

#endif
