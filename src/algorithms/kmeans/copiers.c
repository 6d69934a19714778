#include "algorithms/kmeans/copiers.h"

#include <omp.h>
#include <stdatomic.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <glib.h>

#include "base/host.h"
#include "base/numbers.h"

enum { BLOCK_BYTES = 64 << 10, NAP_MICROSECONDS = 50, PATIENCE_MICROSECONDS = 1000 };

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
    bool is_cached;
    atomic_bool is_over;
};

/* A device reads from a core's own cache at half its speed, so lines must be demoted from there.
 * That takes as long as copying them, which only a large team makes up for. The last level is
 * shared with other work, and on a rented host with other machines. */
int64_t kmeans_cached_stage_bytes(void) {
#ifdef __x86_64__
    enum { LARGE_TEAM = 16 };
    unsigned a = 0, b = 0, c = 0, d = 0;
    if (omp_get_max_threads() >= LARGE_TEAM && __get_cpuid_count(7, 0, &a, &b, &c, &d) &&
        c & bit_CLDEMOTE)
        return (int64_t)gb_host_cache_bytes() / 4 / KMEANS_RING_STAGES;
#endif
    return 0;
}

static void demote(const char *memory, size_t bytes) {
    for (const char *line = memory; line < memory + bytes; line += 64) {
#ifdef __x86_64__
        __asm__ volatile("cldemote %0" : : "m"(*line) : "memory");
#endif
    }
}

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
        char *memory = own->memory + gb_array_bytes(&before);
        gb_array_pack(&rows, memory);
        if (self->is_cached)
            demote(memory, gb_array_bytes(&rows));
    }
    own->copied++;
    return true;
}

/* A nap outlasts a small stage's upload, so it waits until the device is clearly the slower. */
static void copy_until_over(kmeans_copiers *self) {
    int64_t busy = g_get_monotonic_time();
    while (!self->is_over) {
        if (copy_block(self, self->ordered))
            busy = g_get_monotonic_time();
        else if (g_get_monotonic_time() - busy < PATIENCE_MICROSECONDS)
            g_thread_yield();
        else
            g_usleep(NAP_MICROSECONDS);
    }
}

gb_status kmeans_with_copiers(const gb_array *chunk, bool has_team, bool is_cached,
                              gb_status (*master)(void *context, kmeans_copiers *copiers),
                              void *context) {
    int64_t blocks = has_team ? gb_ceil_div((int64_t)gb_array_bytes(chunk), BLOCK_BYTES) : 1;
    kmeans_copiers self = {
        .block_rows = gb_ceil_div(chunk->rows, blocks), .blocks = blocks, .is_cached = is_cached};
    /* Inside even a region of one thread, each parallel loop would start threads anew. */
    if (!has_team)
        return master(context, &self);
    gb_status status = GB_OK;
#pragma omp parallel
    if (omp_get_thread_num() == 0) {
        status = master(context, &self);
        self.is_over = true;
    } else {
        copy_until_over(&self);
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
