#include "measure/sketch.h"

#include <math.h>

#include "base/numbers.h"
#include "measure/checks.h"

void gb_take_sketch(const gb_outputs *outputs, const gb_outputs *seen, gb_promise promise,
                    gb_sketch *sketch) {
    for (int i = 0; i < outputs->count; i++) {
        const gb_array *array = &outputs->arrays[i];
        int64_t count = seen->arrays[i].data ? array->rows * array->cols : 0;
        int64_t length = gb_min(count, GB_TILE_LENGTH);
        int64_t tiles = gb_min(gb_ceil_div(count, GB_TILE_LENGTH), GB_SKETCH_TILES);
        for (int t = 0; t < GB_SKETCH_TILES; t++) {
            gb_tile *tile = &sketch->tiles[i * GB_SKETCH_TILES + t];
            tile->output = i;
            tile->first = (count - length) * t / gb_max(tiles - 1, 1);
            tile->length = t < tiles ? length : 0;
            tile->share = promise == GB_TOLERANCE ? gb_strict_share(array->type) : 0;
            for (int64_t j = 0, at = tile->first; j < tile->length; j++, at++)
                tile->values[j] = gb_array_at(array, at / array->cols, at % array->cols);
        }
    }
}

bool gb_same_tile(const gb_tile *a, const gb_tile *b) {
    double largest = 0;
    for (int64_t i = 0; i < a->length; i++)
        largest = isfinite(a->values[i]) ? fmax(largest, fabs(a->values[i])) : largest;
    bool is_same = a->length == b->length;
    for (int64_t i = 0; i < a->length && is_same; i++) {
        double x = a->values[i], y = b->values[i];
        is_same = x == y || (isnan(x) && isnan(y)) || fabs(x - y) <= a->share * largest;
    }
    return is_same;
}

bool gb_same_sketch(const gb_sketch *a, const gb_sketch *b) {
    for (int i = 0; i < GB_TILES; i++)
        if (!gb_same_tile(&a->tiles[i], &b->tiles[i]))
            return false;
    return true;
}

bool gb_is_blank(const gb_tile *tile) {
    for (int64_t i = 1; i < tile->length; i++)
        if (tile->values[i] != tile->values[0])
            return false;
    return tile->length != 1;
}
