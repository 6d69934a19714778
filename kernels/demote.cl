/* Gives each line of a buffer the normal priority in an NVIDIA GPU's L2 cache, so that a flush
 * evicts it. */
#include "portable.h"

KERNEL(64) demote(GLOBAL const u8 *bytes, i64 lines) {
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
    i64 line = GROUP_INDEX * 64 + ITEM;
    if (line < lines)
        asm volatile("applypriority.global.L2::evict_normal [%0], 128;" ::"l"(bytes + 128 * line));
#endif
}
