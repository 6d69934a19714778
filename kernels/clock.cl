/* What a GPU runs around the timed commands. */
#include "portable.h"

#define GROUP_SIZE 64
#define WORD(i) words[(GROUP_INDEX * 32 + (i)) * GROUP_SIZE + ITEM]

KERNEL(1) nothing(i64 unused) {
}

/* Writes 32 words for each item, as fast as the memory takes them. */
KERNEL(GROUP_SIZE) overwrite(GLOBAL u64 *words) {
    UNROLL
    for (int i = 0; i < 32; i++)
        WORD(i) = (u64)(GROUP_INDEX * 32 + i) * 0x9e3779b97f4a7c15UL * (2 * ITEM + 1) | 1;
}

/* Reads them. None is even, which the compiler cannot know. */
KERNEL(GROUP_SIZE) evict(GLOBAL u64 *words) {
    u64 all = 1;
    UNROLL
    for (int i = 0; i < 32; i++)
        all &= WORD(i);
    if (!all)
        WORD(0) = 1;
}
