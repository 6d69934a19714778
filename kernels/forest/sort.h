/* A group sorts `count` keys. They are padded with the highest to `room`, a power of two, and as
 * many again behind them are spare. */
#ifndef FOREST_SORT_H
#define FOREST_SORT_H

#include "forest/group.h"

#if GROUP_SIZE > 1

/* A bitonic network. */
FUNCTION void sort_keys(GLOBAL real_word *keys, u32 count, u32 room) {
    for (u32 block = 2; block < 2 * count; block *= 2) {
        for (u32 gap = block / 2; gap > 0; gap /= 2) {
            GLOBAL_BARRIER();
            for (u32 pair = ITEM; pair < room / 2; pair += GROUP_SIZE) {
                u32 at = 2 * pair - (pair & (gap - 1));
                real_word a = keys[at], b = keys[at + gap];
                if ((a > b) == !(at & block)) {
                    keys[at] = b;
                    keys[at + gap] = a;
                }
            }
        }
    }
    GLOBAL_BARRIER();
}

#else

/* By one byte after another, skipping those that all keys share, as whole numbers do. */
FUNCTION void sort_keys(GLOBAL real_word *keys, u32 count, u32 room) {
    real_word differing = 0;
    for (u32 i = 0; i < count; i++)
        differing |= keys[i] ^ keys[0];
    GLOBAL real_word *from = keys, *to = keys + room;
    for (int shift = 0; shift < REAL_BITS; shift += 8) {
        if ((differing >> shift & 255) == 0)
            continue;
        u32 places[256] = {0};
        for (u32 i = 0; i < count; i++)
            places[from[i] >> shift & 255]++;
        for (u32 digit = 0, sum = 0; digit < 256; digit++) {
            sum += places[digit];
            places[digit] = sum - places[digit];
        }
        for (u32 i = 0; i < count; i++)
            to[places[from[i] >> shift & 255]++] = from[i];
        GLOBAL real_word *emptied = from;
        from = to;
        to = emptied;
    }
    for (u32 i = 0; from != keys && i < count; i++)
        keys[i] = from[i];
}

#endif

#endif
