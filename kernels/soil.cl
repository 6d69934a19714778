/* Local memory holds what the last group left, and drivers start it as zeros. */
#include "portable.h"

#define GROUP_SIZE 64
#define WORDS 8000 /* every device has 32 KiB, and some keep a little of that */
#define PATIENCE (1 << 26)

/* One thread of a CPU could take every group, unless the first wait a while for each other. */
KERNEL(GROUP_SIZE) soil(i64 garbage, i64 awaited, GLOBAL u32 *arrived) {
    LOCAL_ARRAY u32 words[WORDS];
    for (int i = ITEM; i < WORDS; i += GROUP_SIZE)
        ((volatile LOCAL u32 *)words)[i] = (u32)garbage;
    if (ITEM != 0 || !awaited)
        return;
    volatile GLOBAL u32 *marks = arrived;
    marks[GROUP_INDEX] = 1;
    for (int seen = 0, i = 0; seen < awaited && i < PATIENCE; i++)
        seen += marks[seen];
}
