/* 128-bit digests (XXH3) as hexadecimal text. They tell accidents apart, not forgeries. */
#ifndef GB_BASE_DIGEST_H
#define GB_BASE_DIGEST_H

#include <gpubench/array.h>

typedef struct {
    char hex[33]; /* empty when there is none */
} gb_digest;

gb_digest gb_digest_bytes(const void *bytes, size_t size);

/* The digest of one digest followed by more text. */
gb_digest gb_digest_extend(gb_digest start, const char *text);

/* Covers the type, the shape and the values in row-major order, whatever the strides. All NaNs
 * count as one. */
gb_digest gb_digest_array(const gb_array *array);

bool gb_digest_equal(gb_digest a, gb_digest b);

#endif
