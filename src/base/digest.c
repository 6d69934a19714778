#include "base/digest.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

#include "base/alloc.h"
#include "base/numbers.h"

/* Blocks are digested in parallel. Their size is part of every stored digest: never change it. */
enum { BLOCK_ELEMENTS = 1 << 16 };

gb_digest gb_digest_bytes(const void *bytes, size_t size) {
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    gb_digest digest;
    snprintf(digest.hex, sizeof digest.hex, "%016" PRIx64 "%016" PRIx64, (uint64_t)hash.high64,
             (uint64_t)hash.low64);
    return digest;
}

gb_digest gb_digest_extend(gb_digest start, const char *text) {
    g_autofree char *joined = g_strdup_printf("%s:%s", start.hex, text);
    return gb_digest_bytes(joined, strlen(joined));
}

bool gb_digest_equal(gb_digest a, gb_digest b) {
    return strcmp(a.hex, b.hex) == 0;
}

/* Packs count elements from a row-major position that may lie inside a row. */
static void pack_range(const gb_array *array, int64_t first, int64_t count, char *dense) {
    size_t size = gb_type_size(array->type);
    while (count > 0) {
        int64_t col = first % array->cols;
        gb_array part = gb_array_rows(array, first / array->cols, 1);
        if (col == 0 && count >= array->cols) {
            part.rows = count / array->cols;
        } else {
            part.data = (char *)part.data + col * array->col_stride * size;
            part.cols = gb_min(array->cols - col, count);
        }
        gb_array_pack(&part, dense);
        dense += gb_array_bytes(&part);
        first += part.rows * part.cols;
        count -= part.rows * part.cols;
    }
}

static void unify_nans(gb_type type, void *values, int64_t count) {
    float *singles = values;
    double *doubles = values;
    for (int64_t i = 0; type == GB_F32 && i < count; i++)
        singles[i] = isnan(singles[i]) ? NAN : singles[i];
    for (int64_t i = 0; type == GB_F64 && i < count; i++)
        doubles[i] = isnan(doubles[i]) ? (double)NAN : doubles[i];
    uint16_t *halves = values, infinity = type == GB_F16 ? 0x7c00 : 0x7f80;
    for (int64_t i = 0; (type == GB_F16 || type == GB_BF16) && i < count; i++)
        halves[i] = (halves[i] & 0x7fff) > infinity ? 0x7fff : halves[i];
}

gb_digest gb_digest_array(const gb_array *array) {
    size_t size = gb_type_size(array->type);
    int64_t elements = array->rows * array->cols;
    int64_t blocks = gb_ceil_div(elements, BLOCK_ELEMENTS);
    XXH128_canonical_t *hashes = gb_new(blocks, sizeof *hashes);
#pragma omp parallel if (blocks > 8)
    {
        char *dense = gb_new(blocks > 1 ? BLOCK_ELEMENTS : elements, size);
#pragma omp for
        for (int64_t block = 0; block < blocks; block++) {
            int64_t first = block * BLOCK_ELEMENTS;
            int64_t count = gb_min(elements - first, BLOCK_ELEMENTS);
            pack_range(array, first, count, dense);
            unify_nans(array->type, dense, count);
            XXH128_canonicalFromHash(&hashes[block], XXH3_128bits(dense, count * size));
        }
        free(dense);
    }
    char shape[64];
    snprintf(shape, sizeof shape, "%s %" PRId64 " %" PRId64, gb_type_name(array->type), array->rows,
             array->cols);
    gb_digest digest = gb_digest_extend(gb_digest_bytes(hashes, blocks * sizeof *hashes), shape);
    free(hashes);
    return digest;
}
