/* Tiles from all over the outputs, kept to see later whether they have changed. */
#ifndef GB_MEASURE_SKETCH_H
#define GB_MEASURE_SKETCH_H

#include "measure/reference.h"

enum { GB_SKETCH_TILES = 32, GB_TILE_LENGTH = 256 };

typedef struct {
    int output;
    int64_t first, length; /* 0 if the output was not read, or has fewer tiles */
    double share;          /* of the largest value, by which another may differ and be the same */
    double values[GB_TILE_LENGTH];
} gb_tile;

enum { GB_TILES = GB_MAX_OUTPUTS * GB_SKETCH_TILES };

typedef struct {
    gb_tile tiles[GB_TILES];
} gb_sketch;

/* Of the outputs that `seen` has. Under a tolerance they may differ by a little rounding. */
void gb_take_sketch(const gb_outputs *outputs, const gb_outputs *seen, gb_promise promise,
                    gb_sketch *sketch);

bool gb_same_tile(const gb_tile *a, const gb_tile *b);
bool gb_same_sketch(const gb_sketch *a, const gb_sketch *b);

/* Whether it holds one value many times, as padding does. */
bool gb_is_blank(const gb_tile *tile);

#endif
