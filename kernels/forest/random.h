/* The forest's random choices. Each depends on the seed, the tree, the node and the draw alone. */
#ifndef FOREST_RANDOM_H
#define FOREST_RANDOM_H

#include "forest/cells.h"

enum { SAMPLE_STREAM = 16, BOOTSTRAP_STREAM, ORDER_STREAM, FIRST_THRESHOLD_STREAM };

typedef struct {
    u64 first, second;
} random_words;

/* Philox 4x32-10, with the coordinates of gb_random. */
FUNCTION random_words philox(u64 seed, u64 index, u32 part, u32 stream) {
    u32 a = (u32)index, b = (u32)(index >> 32), c = part, d = stream;
    UNROLL
    for (u32 round = 0; round < 10; round++) {
        u64 from_a = (u64)a * 0xd2511f53U, from_c = (u64)c * 0xcd9e8d57U;
        a = (u32)(from_c >> 32) ^ b ^ ((u32)seed + round * 0x9e3779b9U);
        c = (u32)(from_a >> 32) ^ d ^ ((u32)(seed >> 32) + round * 0xbb67ae85U);
        b = (u32)from_c;
        d = (u32)from_a;
    }
    random_words words = {(u64)b << 32 | a, (u64)d << 32 | c};
    return words;
}

/* The top of the 96-bit product. */
FUNCTION u32 scale_below(u64 word, u32 bound) {
    return (u32)(((word >> 32) * bound + ((u64)(u32)word * bound >> 32)) >> 32);
}

/* A node's order of the features. Any place in it is found without the earlier ones. */
typedef struct {
    u32 count, half_bits, key, rotation;
} feature_order;

FUNCTION feature_order order_features(GLOBAL const forest_plan *plan, u32 tree, u64 path) {
    random_words words = philox(plan->seed, path, tree, ORDER_STREAM);
    u32 count = (u32)plan->features;
    feature_order order = {count, (u32)(65 - leading_zeros((count - 1) | 1)) / 2, (u32)words.second,
                           scale_below(words.first, count)};
    return order;
}

FUNCTION u32 scramble(feature_order order, u32 round, u32 bits) {
    u32 hash = (order.key + 256 * round + bits) * 0x9e3779b1U;
    return (hash ^ hash >> 16) * 0x85ebca6bU >> (32 - order.half_bits);
}

/* Six Feistel rounds, repeated until they give a feature. The rotation evens out their bias. */
FUNCTION u32 drawn_feature(feature_order order, u32 draw) {
    u32 high = draw >> order.half_bits, low = draw - (high << order.half_bits), number;
    do {
        UNROLL
        for (u32 round = 0; round < 6; round += 2) {
            high ^= scramble(order, round, low);
            low ^= scramble(order, round + 1, high);
        }
        number = high << order.half_bits | low;
    } while (number >= order.count);
    number += order.rotation;
    return number < order.count ? number : number - order.count;
}

typedef struct {
    cell_word low, high;
} cell_range;

FUNCTION cell_range widened(cell_range range, cell_word value) {
    cell_range wider = {value < range.low ? value : range.low,
                        value > range.high ? value : range.high};
    return wider;
}

FUNCTION cell_word random_cut(u64 seed, u32 tree, u64 path, u32 feature, u32 sample,
                              cell_range range) {
    u64 word = philox(seed, path, tree << 16 | feature, FIRST_THRESHOLD_STREAM + sample).first;
    return (cell_word)key_between(range.low, range.high, (double)(i64)(word >> 11) * 0x1p-53);
}

#endif
