#include "algorithms/kmeans/copiers.h"

#include <omp.h>
#include <stdatomic.h>

#include <glib.h>

#include "base/numbers.h"

enum { BLOCK_BYTES = 256 << 10, NAP_MICROSECONDS = 50 };

typedef struct {
    gb_array rows;
    char *memory;
    _Atomic int64_t copied; /* blocks */
} order;

struct kmeans_copiers {
    order orders[KMEANS_RING_STAGES];
    int64_t block_rows, blocks; /* of each order */
    int64_t awaited;            /* orders */
    _Atomic int64_t ordered;    /* orders */
    _Atomic int64_t claimed;    /* blocks, through all orders */
    atomic_bool is_over;
};

/* Copies the next block, if it belongs to one of so many orders. */
static bool copy_block(kmeans_copiers *self, int64_t orders) {
    int64_t block = self->claimed;
    do {
        if (block >= orders * self->blocks)
            return false;
    } while (!atomic_compare_exchange_weak(&self->claimed, &block, block + 1));
    order *own = &self->orders[block / self->blocks % KMEANS_RING_STAGES];
    int64_t first = block % self->blocks * self->block_rows;
    if (first < own->rows.rows) {
        gb_array before = gb_array_rows(&own->rows, 0, first);
        gb_array rows =
            gb_array_rows(&own->rows, first, gb_min(self->block_rows, own->rows.rows - first));
        gb_array_pack(&rows, own->memory + gb_array_bytes(&before));
    }
    own->copied++;
    return true;
}

gb_status kmeans_with_copiers(const gb_array *chunk, bool has_team,
                              gb_status (*master)(void *context, kmeans_copiers *copiers),
                              void *context) {
    int64_t blocks = has_team ? gb_ceil_div((int64_t)gb_array_bytes(chunk), BLOCK_BYTES) : 1;
    kmeans_copiers self = {.block_rows = gb_ceil_div(chunk->rows, blocks), .blocks = blocks};
    /* Inside even a region of one thread, each parallel loop would start threads anew. */
    if (!has_team)
        return master(context, &self);
    gb_status status = GB_OK;
#pragma omp parallel
    if (omp_get_thread_num() == 0) {
        status = master(context, &self);
        self.is_over = true;
    } else {
        while (!self.is_over)
            if (!copy_block(&self, self.ordered))
                g_usleep(NAP_MICROSECONDS);
    }
    return status;
}

void kmeans_order_copy(kmeans_copiers *copiers, gb_array rows, void *memory) {
    order *next = &copiers->orders[copiers->ordered % KMEANS_RING_STAGES];
    next->rows = rows;
    next->memory = memory;
    next->copied = 0;
    copiers->ordered++;
}

void kmeans_await_copy(kmeans_copiers *copiers) {
    const order *oldest = &copiers->orders[copiers->awaited++ % KMEANS_RING_STAGES];
    while (oldest->copied < copiers->blocks)
        if (!copy_block(copiers, copiers->awaited))
            g_thread_yield();
}
