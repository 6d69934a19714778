/* A group sorts `room` keys, a power of two. As many again behind them are spare. */
#ifndef FOREST_SORT_H
#define FOREST_SORT_H

#include "forest/group.h"

#if GROUP_SIZE > 1

/* A bitonic network. */
FUNCTION void sort_keys(GLOBAL u32 *keys, u32 room) {
    for (u32 block = 2; block <= room; block *= 2) {
        for (u32 gap = block / 2; gap > 0; gap /= 2) {
            GLOBAL_BARRIER();
            for (u32 pair = ITEM; pair < room / 2; pair += GROUP_SIZE) {
                u32 at = 2 * pair - (pair & (gap - 1)), a = keys[at], b = keys[at + gap];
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

/* By one byte after another, so that the fourth pass ends where the first began. */
FUNCTION void sort_keys(GLOBAL u32 *keys, u32 room) {
    u32 places[4][256] = {{0}};
    for (u32 i = 0; i < room; i++)
        for (int pass = 0; pass < 4; pass++)
            places[pass][keys[i] >> 8 * pass & 255]++;
    for (int pass = 0; pass < 4; pass++) {
        for (u32 digit = 0, sum = 0; digit < 256; digit++) {
            sum += places[pass][digit];
            places[pass][digit] = sum - places[pass][digit];
        }
        GLOBAL u32 *from = keys + (pass % 2 ? room : 0), *to = keys + (pass % 2 ? 0 : room);
        for (u32 i = 0; i < room; i++)
            to[places[pass][from[i] >> 8 * pass & 255]++] = from[i];
    }
}

#endif

#endif
