/* What a GPU does for the checks, since the host would take too long or the driver be too slow. */
#include "portable.h"

#define GROUP_SIZE 64

FUNCTION u64 mixed(u32 word, i64 place) {
    u64 x = (word + ((u64)place << 32 | 1)) * 0x9e3779b97f4a7c15UL;
    return (x ^ x >> 29) * 0xbf58476d1ce4e5b9UL;
}

/* Adds a checksum of each section of a buffer to `sums`. Several groups share a section. It
 * goes in two halves, since some devices have no 64-bit atomics. */
KERNEL(GROUP_SIZE)
checksum(GLOBAL const u8 *bytes, i64 size, i64 section_bytes, i64 groups_each, GLOBAL u32 *sums) {
    i64 section = GROUP_INDEX / groups_each, item = GROUP_INDEX % groups_each * GROUP_SIZE + ITEM;
    i64 start = section * section_bytes;
    i64 end = start + section_bytes < size ? start + section_bytes : size;
    u64 sum = 0;
    for (i64 i = start / 4 + item; i < end / 4; i += groups_each * GROUP_SIZE)
        sum += mixed(((GLOBAL const u32 *)bytes)[i], i);
    if (start < end && item < end % 4)
        sum += mixed(bytes[end - 1 - item], end + item);
    if (sum) {
        global_add_u32(sums + 2 * section, (u32)sum);
        global_add_u32(sums + 2 * section + 1, (u32)(sum >> 32));
    }
}
