/* How a group shares its work. On a CPU it is one item, and needs no atomics within itself. */
#ifndef FOREST_GROUP_H
#define FOREST_GROUP_H

#include "forest/layout.h"
#include "scan.h"
#include "sharing.h"

#if defined(__OPENCL_VERSION__)
#define fetch_add atomic_add
#define fetch_min atomic_min
#define fetch_max atomic_max
#elif defined(__CUDACC__)
#define fetch_add atomicAdd
#define fetch_min atomicMin
#define fetch_max atomicMax
#else
#define fetch_add(target, value) __atomic_fetch_add(target, value, __ATOMIC_RELAXED)
#endif

/* Neighbouring elements that an item takes from each tile of a list. */
enum { ITEM_RUN = 4, LIST_TILE = ITEM_RUN * GROUP_SIZE };

FUNCTION i64 least(i64 a, i64 b) {
    return a < b ? a : b;
}

/* The group's part of a range, of which an item takes every GROUP_SIZE-th element. */
typedef struct {
    i64 first, end;
} stretch;

FUNCTION stretch item_stretch(i64 first, i64 end, i64 span) {
    stretch own = {first + GROUP_INDEX * span + ITEM, least(end, first + (GROUP_INDEX + 1) * span)};
    return own;
}

#endif
