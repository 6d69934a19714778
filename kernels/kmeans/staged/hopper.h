/* A leg's products by Hopper's wgmma, with the functions of products.h.
 *
 * The copy engine brings the packed centroids into a ring of RING_SLOTS legs in shared memory. No
 * warp is set aside for that: the last to leave a slot orders its next copy. If all legs fit, they
 * are copied once. */
#ifndef KMEANS_STAGED_HOPPER_H
#define KMEANS_STAGED_HOPPER_H

#include "kmeans/staged/halves.h"

#define STEP_BYTES (CHUNK_CLUSTERS * STEP_FEATURES * 2)
#define LEG_BYTES (LEG_STEPS * STEP_BYTES)
#define ALL_LEGS (CHUNKS * LEGS)
#define RING_TURNS (RING_SLOTS < ALL_LEGS)

typedef struct __attribute__((aligned(128))) {
    u8 halves[LEG_BYTES];
    u64 arrival; /* a barrier that each copy completes */
    u32 leavers;
} ring_slot;

__shared__ ring_slot ring[RING_SLOTS];

enum { ARRIVAL = LEG_BYTES, LEAVERS = LEG_BYTES + 8, SLOT_BYTES = sizeof(ring_slot) };

/* Slots are named by their addresses in shared memory. */
typedef struct {
    const u8 *packed;
    u32 index, slot, phase;
    u32 last_slot, next_leg; /* the one to leave, and what to copy into it */
} feed;

FUNCTION void copy_leg(const feed *self, u32 leg, u32 slot) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%3], %2;\n"
                 "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%1], %2, [%3];"
                 :
                 : "r"(slot), "l"(self->packed + (u64)leg * LEG_BYTES), "r"(LEG_BYTES),
                   "r"(slot + ARRIVAL)
                 : "memory");
}

/* A barrier must follow. A ring that turns starts as if its last slot had just been used. */
FUNCTION void open_feed(feed *self, const u32 *packed) {
    u32 first = (u32)__cvta_generic_to_shared(ring) % (1 << 18);
    *self = {(const u8 *)packed, 0, first, 0, first + (RING_SLOTS - 1) * SLOT_BYTES,
             RING_SLOTS - 1};
#pragma unroll 1
    for (int i = BLOCK_ITEM; i < RING_SLOTS; i += BLOCK_SIZE) {
        ring[i].leavers = 0;
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;\n"
                     "fence.proxy.async.shared::cta;"
                     :
                     : "r"(first + i * SLOT_BYTES + ARRIVAL)
                     : "memory");
        if (i < RING_SLOTS - RING_TURNS)
            copy_leg(self, i, first + i * SLOT_BYTES);
    }
}

FUNCTION void rewind_feed(feed *self) {
}

FUNCTION void wait_for_leg(const feed *self) {
    asm volatile("{\n"
                 ".reg .pred is_there;\n"
                 "again: mbarrier.try_wait.parity.shared::cta.b64 is_there, [%0], %1;\n"
                 "@!is_there bra again;\n"
                 "}"
                 :
                 : "r"(self->slot + ARRIVAL), "r"(self->phase)
                 : "memory");
}

FUNCTION void next_slot(feed *self) {
    bool wraps = self->index == RING_SLOTS - 1;
    self->index = wraps ? 0 : self->index + 1;
    self->slot += wraps ? -(RING_SLOTS - 1) * SLOT_BYTES : SLOT_BYTES;
    self->phase ^= RING_TURNS && wraps;
}

/* This waits until the next products are under way, which hide its latency. */
FUNCTION void leave_last_slot(feed *self) {
    const u32 last = GROUP_SIZE / WARP - 1;
    u32 earlier = 0;
    asm volatile("{\n"
                 ".reg .pred leads;\n"
                 "elect.sync _|leads, -1;\n"
                 "@leads atom.shared.inc.u32 %0, [%1], %2;\n"
                 "}"
                 : "+r"(earlier)
                 : "r"(self->last_slot + LEAVERS), "r"(last)
                 : "memory");
    if (earlier == last)
        copy_leg(self, self->next_leg, self->last_slot);
    __syncwarp();
    self->last_slot = self->slot;
    self->next_leg = self->next_leg + 1 == ALL_LEGS ? 0 : self->next_leg + 1;
}

/* After a barrier. No copy may be under way when the group ends. */
FUNCTION void close_feed(feed *self) {
    for (; RING_TURNS && self->slot != self->last_slot; next_slot(self))
        wait_for_leg(self);
}

#define FOUR_SCORES(c) "+f"(upper[c]), "+f"(upper[c + 1]), "+f"(lower[c]), "+f"(lower[c + 1])

/* 64 points by 64 centroids. In units of 16 bytes, the descriptor has the address, 8 from a matrix
 * to that of the next features, and 16 to that of the next centroids. */
FUNCTION void multiply_add(float *upper, float *lower, const quartet *rows, u32 place, bool adds) {
    u64 descriptor = (u64)16 << 32 | ((8 << 16) + place);
    asm volatile("{\n"
                 ".reg .pred adds;\n"
                 "setp.ne.u32 adds, %37, 0;\n"
                 "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
                 "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, "
                 "%17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, "
                 "{%32, %33, %34, %35}, %36, adds, 1, 1, 0;\n"
                 "}"
                 : FOUR_SCORES(0), FOUR_SCORES(2), FOUR_SCORES(4), FOUR_SCORES(6), FOUR_SCORES(8),
                   FOUR_SCORES(10), FOUR_SCORES(12), FOUR_SCORES(14)
                 : "r"(rows[0].first), "r"(rows[1].first), "r"(rows[0].second), "r"(rows[1].second),
                   "l"(descriptor), "r"((u32)adds));
}

/* The compiler may not move a use of these registers across this point. */
FUNCTION void pin_registers(chunk_scores scores, leg_halves rows) {
    UNROLL
    for (int p = 0; p < ITEM_POINTS; p++) {
        UNROLL
        for (int c = 0; c < CHUNK_CLUSTERS / TEAM; c++)
            asm volatile("" : "+f"(scores[p][c]) : : "memory");
        UNROLL
        for (int step = 0; step < LEG_STEPS; step++)
            asm volatile("" : "+r"(rows[step][p].first), "+r"(rows[step][p].second) : : "memory");
    }
}

FUNCTION void multiply_leg(feed *self, chunk_scores scores, leg_halves rows, u32 *cells) {
    u32 leg = self->slot / 16;
    wait_for_leg(self);
    pin_registers(scores, rows);
    asm volatile("wgmma.fence.sync.aligned;" : : : "memory");
    UNROLL
    for (int step = 0; step < LEG_STEPS; step++) {
        UNROLL
        for (int c = 0; c < CHUNK_CLUSTERS / TEAM; c += 16) {
            u32 place = leg + step * (STEP_BYTES / 16) + c * 8;
            UNROLL
            for (int p = 0; p < ITEM_POINTS; p += 2)
                multiply_add(scores[p] + c, scores[p + 1] + c, rows[step] + p, place,
                             LEGS > 1 || step > 0);
        }
    }
    asm volatile("wgmma.commit_group.sync.aligned;" : : : "memory");
    if (RING_TURNS)
        leave_last_slot(self);
    next_slot(self);
    asm volatile("wgmma.wait_group.sync.aligned 0;" : : : "memory");
    pin_registers(scores, rows);
}

#endif
