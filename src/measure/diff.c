/* How far one output lies from the expected one. */
#include "measure/reference.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"

/* An element's place among all values of its type, so that neighbours differ by one. */
static __int128 ordinal(const gb_array *array, int64_t index, double value) {
    if (array->type == GB_I64)
        return ((const int64_t *)array->data)[index];
    if (array->type == GB_U64)
        return ((const uint64_t *)array->data)[index];
    if (!gb_type_precision(array->type))
        return (int64_t)value;
    size_t size = gb_type_size(array->type);
    uint64_t bits = 0, sign = (uint64_t)1 << (8 * size - 1);
    memcpy(&bits, (const char *)array->data + index * size, size);
    return bits & sign ? -(__int128)(bits & ~sign) : (__int128)bits;
}

static void note_element(const gb_array *got, const gb_array *expected, int64_t index,
                         const double *allowed, gb_diff_record *diff) {
    int64_t row = index / got->cols, col = index % got->cols;
    double x = gb_array_at(got, row, col), y = gb_array_at(expected, row, col);
    if (isnan(x) && isnan(y))
        return;
    double error = INFINITY, relative = INFINITY, ulps = INFINITY;
    if (isfinite(x) && isfinite(y)) {
        ulps = fabs((double)(ordinal(got, index, x) - ordinal(expected, index, y)));
        error = gb_type_precision(got->type) ? fabs(x - y) : ulps;
        relative = error == 0 ? 0 : error / fabs(y);
    }
    diff->max_absolute = fmax(diff->max_absolute, error);
    diff->max_relative = fmax(diff->max_relative, relative);
    diff->max_ulps = fmax(diff->max_ulps, ulps);
    if (allowed && error > 0)
        diff->bound_share = fmax(diff->bound_share, error / allowed[index]);
    bool is_within = allowed && isfinite(error) && error <= allowed[index];
    if (!is_within && diff->mismatches++ == 0)
        diff->first_mismatch = index;
}

void gb_diff_arrays(const gb_array *got, const gb_array *expected, const double *allowed,
                    gb_diff_record *diff) {
    enum { BLOCK = 256 };
    diff->max_absolute = diff->max_relative = diff->max_ulps = diff->bound_share = 0;
    diff->mismatches = 0;
    diff->first_mismatch = GB_NONE;
    size_t size = gb_type_size(got->type);
    int64_t count = got->rows * got->cols;
    const char *a = got->data, *b = expected->data;
    for (int64_t first = 0; first < count; first += BLOCK) {
        int64_t end = gb_min(first + BLOCK, count);
        if (memcmp(a + first * size, b + first * size, (end - first) * size) == 0)
            continue;
        for (int64_t i = first; i < end; i++)
            if (memcmp(a + i * size, b + i * size, size) != 0)
                note_element(got, expected, i, allowed, diff);
    }
}
