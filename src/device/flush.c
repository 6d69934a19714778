/* Emptying the last-level cache by reading a buffer that fills it. Writing one would leave lines
 * which the next kernel pays to write back. The buffer also serves to measure the bandwidth. */
#include <math.h>
#include <omp.h>
#include <unistd.h>

#include "base/host.h"
#include "base/numbers.h"
#include "device/state.h"

/* A smaller flush takes the time of its launch, whatever the bandwidth. */
enum { LEAST_MEASURING_BYTES = 4 << 20 };

/* Some processors report the cache of a whole socket to a process with two of its cores. Each core
 * reaches one of the size that Linux lists, but in a virtual machine perhaps not the same one. It
 * takes half as much again to empty one, and twice its size to be sure of a small one. */
static uint64_t host_filler_bytes(int threads) {
    gb_processor host = gb_host_processor();
    uint64_t bytes = gb_host_cache_bytes();
    if (host.cache_level >= 3)
        bytes = MAX(MIN(bytes, 3 * host.cache_bytes / 2 * threads),
                    MIN(2 * host.cache_bytes, 64 << 20));
    return MIN(bytes, (uint64_t)MAX(256, 16 * threads) << 20);
}

/* One access per line: a large memset would go around the cache. The last level lets a line that is
 * read only once displace hardly any other, so each is read again when it has left the core's own
 * cache. Gives the rate of all cores. */
static double sweep_host(volatile char *lines, size_t bytes, bool writes) {
    size_t lag = 2 * gb_max(sysconf(_SC_LEVEL2_CACHE_SIZE), 1 << 20);
    double busy = 0; /* by clocks that stand still while other processes have the core */
#pragma omp parallel reduction(+ : busy)
    {
        busy -= (double)gb_read_clock(CLOCK_THREAD_CPUTIME_ID);
#pragma omp for nowait
        for (size_t i = 0; i < bytes; i += 64) {
            char byte = lines[i];
            if (writes)
                lines[i] = (char)(byte + 1);
            else if (i >= lag)
                (void)lines[i - lag];
        }
        busy += (double)gb_read_clock(CLOCK_THREAD_CPUTIME_ID);
    }
    return (1 + writes) * (double)bytes / busy * gb_host_cores();
}

/* By a kernel, since a driver's fill can take seven times as long. */
static gb_status sweep_gpu(gb_device *device, bool writes, double *rate) {
    enum { GROUP_SIZE = 64, GROUP_BYTES = GROUP_SIZE * 32 * 8 };
    const gb_buffer *filler = device->cache_filler;
    int64_t groups = (int64_t)filler->bytes / GROUP_BYTES;
    const gb_arg args[] = {gb_arg_buffer(filler), {0}};
    gb_submission launch = {.kind = GB_LAUNCH, .grid = {groups, GROUP_SIZE}, .args = args};
    void *event = NULL;
    gb_interval interval = {0};
    if (gb_find_own_kernel(device, "clock.cl", writes ? "overwrite" : "evict", &launch.kernel) ||
        device->backend->submit(device->state, &launch, &event))
        return gb_failure();
    bool failed =
        gb_drain(device) || device->backend->interval(device->state, event, event, &interval);
    device->backend->forget(device->state, event);
    *rate = interval.end > 0 ? (double)(groups * GROUP_BYTES) / (double)interval.end : 0;
    return failed ? gb_failure() : GB_OK;
}

static gb_status sweep(gb_device *device, bool writes) {
    const gb_buffer *filler = device->cache_filler;
    double rate = 0;
    if (device->info.is_cpu)
        rate = sweep_host(filler->host, filler->bytes, writes);
    else if (sweep_gpu(device, writes, &rate))
        return gb_failure();
    if (filler->bytes >= LEAST_MEASURING_BYTES)
        device->bandwidth = fmax(device->bandwidth, rate);
    return GB_OK;
}

/* NVIDIA's OpenCL takes inline PTX that pins lines, and has no call to let them go. */
static gb_status demote_lines(gb_device *device) {
    enum { LINE = 128, GROUP_SIZE = 64 };
    if (!device->audit.may_pin || device->info.compute_capability < 80)
        return GB_OK;
    void *kernel = NULL;
    if (gb_find_own_kernel(device, "demote.cl", "demote", &kernel))
        return gb_failure();
    for (size_t i = 0; i < device->buffers->len; i++) {
        const gb_buffer *buffer = &gb_allocation_at(device, i)->buffer;
        int64_t lines = gb_ceil_div((int64_t)buffer->bytes, LINE);
        const gb_arg args[] = {gb_arg_buffer(buffer), gb_arg_i64(lines), {0}};
        gb_submission launch = {.kind = GB_LAUNCH,
                                .buffer = buffer,
                                .kernel = kernel,
                                .grid = {lines / GROUP_SIZE + 1, GROUP_SIZE},
                                .args = args};
        if (buffer->kind == GB_MEMORY_DEVICE && gb_submit_unseen(device, launch))
            return gb_failure();
    }
    return GB_OK;
}

gb_status gb_device_unpin(gb_device *device) {
    bool is_pinning = false;
    return device->backend->unpin ? device->backend->unpin(device->state, &is_pinning)
                                  : demote_lines(device);
}

gb_status gb_device_prepare_flush(gb_device *device) {
    enum { LEAST_BYTES = 64 << 10 };
    if (device->cache_filler)
        return GB_OK;
    bool on_host = device->info.is_cpu;
    uint64_t bytes = on_host ? host_filler_bytes(device->info.compute_units)
                             : MIN(2 * device->info.cache_bytes, 512 << 20);
    gb_buffer wanted = {.kind = on_host ? GB_MEMORY_HOST : GB_MEMORY_DEVICE,
                        .bytes = MAX(bytes, LEAST_BYTES)};
    if (bytes == 0)
        return GB_OK;
    /* Pages that were never written may all be one. */
    return gb_device_allocate(device, wanted, false, &device->cache_filler) || sweep(device, true)
               ? gb_failure()
               : sweep(device, false);
}

gb_status gb_device_flush_cache(gb_device *device) {
    if (gb_device_prepare_flush(device))
        return gb_failure();
    if (!device->cache_filler)
        return GB_OK;
    return gb_device_unpin(device) ? gb_failure() : sweep(device, false);
}

gb_status gb_device_bandwidth(gb_device *device, double enough, double *rate) {
    enum { TRIES = 8 };
    for (int i = 0; i < TRIES && device->bandwidth > 0 && device->bandwidth < enough; i++)
        if (sweep(device, true))
            return gb_failure();
    *rate = device->bandwidth;
    return GB_OK;
}

gb_status gb_device_is_pinning(gb_device *device, bool *is_pinning) {
    *is_pinning = false;
    bool could_pin = device->audit.may_pin || device->totals.native_calls;
    GB_EACH_BUFFER (each, device)
        could_pin |= each->is_native;
    return device->backend->unpin && could_pin ? device->backend->unpin(device->state, is_pinning)
                                               : GB_OK;
}
