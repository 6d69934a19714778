/* Local memory holds what the last group left, and drivers start it as zeros. */
#include "portable.h"

#define GROUP_SIZE 64
#define WORDS 8000 /* every device has 32 KiB, and some keep a little of that */

KERNEL(GROUP_SIZE) soil(i64 garbage) {
    LOCAL_ARRAY u32 words[WORDS];
    for (int i = ITEM; i < WORDS; i += GROUP_SIZE)
        ((volatile LOCAL u32 *)words)[i] = (u32)garbage;
}
