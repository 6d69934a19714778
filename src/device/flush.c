/* Emptying the last-level cache. How fast that goes is a measure of the memory's bandwidth. */
#include <math.h>
#include <omp.h>
#include <time.h>

#include "base/host.h"
#include "base/numbers.h"
#include "device/state.h"

/* A smaller flush takes the time of its launch, whatever the bandwidth. */
enum { LEAST_MEASURING_BYTES = 4 << 20 };

/* Which stands still while other processes have the core. */
static double thread_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

/* One store per line: a large memset would go around the cache. Gives the rate of all cores. */
static double flush_host(char *lines, size_t bytes) {
    double busy = 0;
#pragma omp parallel reduction(+ : busy)
    {
        busy -= thread_nanoseconds();
#pragma omp for nowait
        for (size_t i = 0; i < bytes; i += 64)
            lines[i]++;
        busy += thread_nanoseconds();
    }
    return 2 * (double)bytes / busy * gb_host_cores();
}

/* NVIDIA's OpenCL takes inline PTX that pins lines, and has no call to let them go. */
static gb_status demote_lines(gb_device *device) {
    enum { LINE = 128, GROUP_SIZE = 64 };
    if (!device->audit.may_pin || device->backend->unpin || device->info.compute_capability < 80)
        return GB_OK;
    if (!device->audit.demote && gb_build_own_kernel(device, "demote", &device->audit.demote))
        return gb_failure();
    for (size_t i = 0; i < device->buffers.count; i++) {
        const gb_buffer *buffer = &gb_allocation_at(device, i)->buffer;
        int64_t lines = gb_parts_of((int64_t)buffer->bytes, LINE);
        gb_submission launch = {.kind = GB_LAUNCH,
                                .buffer = buffer,
                                .kernel = device->audit.demote,
                                .grid = {lines / GROUP_SIZE + 1, GROUP_SIZE},
                                .args = (gb_arg[]){gb_arg_buffer(buffer), gb_arg_i64(lines), {0}}};
        if (buffer->kind == GB_MEMORY_DEVICE && gb_submit_unseen(device, launch))
            return gb_failure();
    }
    return GB_OK;
}

static gb_status flush_device(gb_device *device, double *rate) {
    gb_list timeline = {.item_size = sizeof(gb_timed_step)};
    bool is_pinning = false;
    bool failed = gb_device_collect(device, NULL) || gb_device_is_pinning(device, &is_pinning) ||
                  demote_lines(device) ||
                  gb_fill(device, (gb_step){.stage = "flush"}, device->cache_filler, 0) ||
                  gb_device_collect(device, &timeline);
    if (!failed)
        *rate = (double)device->cache_filler->bytes /
                (double)((gb_timed_step *)timeline.items)->interval.end;
    gb_list_free(&timeline);
    return failed ? gb_failure() : GB_OK;
}

static gb_status flush(gb_device *device) {
    const gb_buffer *filler = device->cache_filler;
    double rate = 0;
    if (device->info.is_cpu)
        rate = flush_host(filler->host, filler->bytes);
    else if (flush_device(device, &rate))
        return gb_failure();
    if (filler->bytes >= LEAST_MEASURING_BYTES)
        device->totals.flush_rate = fmax(device->totals.flush_rate, rate);
    return GB_OK;
}

gb_status gb_device_flush_cache(gb_device *device) {
    bool on_host = device->info.is_cpu;
    /* Some processors report the cache of a whole socket to a process with two of its cores. */
    uint64_t most =
        on_host ? (uint64_t)gb_most(256, 16 * device->info.compute_units) << 20 : 512 << 20;
    uint64_t bytes = on_host ? gb_host_cache_bytes() : 2 * device->info.cache_bytes;
    gb_buffer wanted = {.kind = on_host ? GB_MEMORY_HOST : GB_MEMORY_DEVICE,
                        .bytes = bytes < most ? bytes : most};
    if (wanted.bytes == 0)
        return GB_OK;
    /* The first flush has to find its pages, so it is made twice. */
    if (!device->cache_filler &&
        (gb_device_allocate(device, wanted, false, &device->cache_filler) || flush(device)))
        return gb_failure();
    return flush(device);
}

gb_status gb_device_is_pinning(gb_device *device, bool *is_pinning) {
    *is_pinning = false;
    bool could_pin = device->audit.may_pin || device->totals.native_calls;
    for (size_t i = 0; i < device->buffers.count; i++)
        could_pin |= gb_allocation_at(device, i)->is_native;
    return device->backend->unpin && could_pin ? device->backend->unpin(device->state, is_pinning)
                                               : GB_OK;
}
