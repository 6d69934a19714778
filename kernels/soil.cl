/* Local memory holds what the last group left, and drivers start it as zeros. */
#include "portable.h"

#define GROUP_SIZE 64
#define WORDS 8000 /* every device has 32 KiB, and some keep a little of that */
#define PATIENCE (1 << 26)

/* An awaited group leaves its mark, and after all the marks how many words were not this garbage
 * yet. If the last was not, it has met memory that no such launch had, and leaves 0. */
KERNEL(GROUP_SIZE) soil(i64 garbage, i64 awaited, GLOBAL u32 *arrived) {
    LOCAL_ARRAY u32 array[WORDS];
    volatile LOCAL u32 *words = array;
    if (!awaited) {
        for (int i = ITEM; i < WORDS; i += GROUP_SIZE)
            words[i] = (u32)garbage;
        return;
    }
    if (ITEM != 0)
        return;
    u32 changed = 0, is_known = words[WORDS - 1] == (u32)garbage;
    for (int i = 0; i < WORDS; i++) {
        changed += words[i] >> 24 != (u32)garbage >> 24; /* an array may end inside a word */
        words[i] = (u32)garbage;
    }
    arrived[awaited + GROUP_INDEX] = is_known ? changed : 0;
    /* One thread of a CPU could take every group, unless the first wait a while for each other. */
    volatile GLOBAL u32 *marks = arrived;
    marks[GROUP_INDEX] = 1;
    for (int seen = 0, i = 0; seen < awaited && i < PATIENCE; i++)
        seen += marks[seen];
}
