/* Emptying the last-level cache. Writing that much is also a measure of the memory's bandwidth. */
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
    if (gb_find_own_kernel(device, "demote.cl", &device->audit.demoting_program, "demote",
                           &device->audit.demote))
        return gb_failure();
    for (size_t i = 0; i < device->buffers.count; i++) {
        const gb_buffer *buffer = &gb_allocation_at(device, i)->buffer;
        int64_t lines = gb_ceil_div((int64_t)buffer->bytes, LINE);
        const gb_arg args[] = {gb_arg_buffer(buffer), gb_arg_i64(lines), {0}};
        gb_submission launch = {.kind = GB_LAUNCH,
                                .buffer = buffer,
                                .kernel = device->audit.demote,
                                .grid = {lines / GROUP_SIZE + 1, GROUP_SIZE},
                                .args = args};
        if (buffer->kind == GB_MEMORY_DEVICE && gb_submit_unseen(device, launch))
            return gb_failure();
    }
    return GB_OK;
}

static gb_status flush(gb_device *device) {
    gb_buffer *filler = device->cache_filler;
    bool is_pinning = false;
    if (device->info.is_cpu)
        device->flush_rate = fmax(device->flush_rate, flush_host(filler->host, filler->bytes));
    else if (gb_device_is_pinning(device, &is_pinning) || demote_lines(device) ||
             gb_fill(device, (gb_step){.stage = "flush"}, filler, 0))
        return gb_failure();
    return gb_device_collect(device, NULL);
}

gb_status gb_device_flush_cache(gb_device *device) {
    bool on_host = device->info.is_cpu;
    /* Some processors report the cache of a whole socket to a process with two of its cores. */
    uint64_t most =
        on_host ? (uint64_t)gb_max(256, 16 * device->info.compute_units) << 20 : 512 << 20;
    uint64_t bytes = on_host ? gb_host_cache_bytes() : 2 * device->info.cache_bytes;
    gb_buffer wanted = {.kind = on_host ? GB_MEMORY_HOST : GB_MEMORY_DEVICE,
                        .bytes = bytes < most ? bytes : most};
    if (wanted.bytes == 0)
        return GB_OK;
    /* The first flush has to find its pages, and would give too low a rate. */
    if (!device->cache_filler &&
        (gb_device_allocate(device, wanted, false, &device->cache_filler) || flush(device)))
        return gb_failure();
    return flush(device);
}

/* By a kernel, since a driver's fill can take seven times as long. */
gb_status gb_device_bandwidth(gb_device *device, double *rate) {
    enum { GROUP_SIZE = 64, GROUP_BYTES = GROUP_SIZE * 32 * 8, TRIES = 4 };
    gb_audit *audit = &device->audit;
    const gb_buffer *filler = device->cache_filler;
    bool is_large = filler && filler->bytes >= LEAST_MEASURING_BYTES;
    *rate = is_large ? device->flush_rate : 0;
    if (!is_large || !gb_sums_on_device(device))
        return GB_OK;
    gb_grid grid = {(int64_t)filler->bytes / GROUP_BYTES, GROUP_SIZE};
    gb_list timeline = {.item_size = sizeof(gb_timed_step)};
    bool failed =
        gb_find_own_kernel(device, "audit.cl", &audit->program, "overwrite", &audit->overwrite);
    for (int i = 0; i < TRIES && !failed; i++)
        failed = gb_launch(device, (gb_step){.stage = "bandwidth"}, audit->overwrite, grid,
                           (gb_arg[]){gb_arg_buffer(filler), {0}});
    failed = failed || gb_device_collect(device, &timeline);
    const gb_timed_step *steps = timeline.items;
    for (size_t i = 0; i < timeline.count; i++)
        *rate = fmax(*rate, (double)(grid.groups * GROUP_BYTES) /
                                (double)(steps[i].interval.end - steps[i].interval.start));
    gb_list_free(&timeline);
    return failed ? gb_failure() : GB_OK;
}

gb_status gb_device_is_pinning(gb_device *device, bool *is_pinning) {
    *is_pinning = false;
    bool could_pin = device->audit.may_pin || device->totals.native_calls;
    for (size_t i = 0; i < device->buffers.count; i++)
        could_pin |= gb_allocation_at(device, i)->is_native;
    return device->backend->unpin && could_pin ? device->backend->unpin(device->state, is_pinning)
                                               : GB_OK;
}
