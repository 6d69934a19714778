/* Buffers and host memory. */
#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "base/text.h"
#include "device/state.h"

gb_status gb_require_memory(const gb_device *device, double total, double largest) {
    const gb_device_info *info = &device->info;
    total += (double)device->totals.device_bytes;
    if (total > (double)info->memory_bytes)
        return gb_fail(GB_UNSUPPORTED, "needs %s of device memory, and %s has %s",
                       gb_bytes_text(total).text, info->id,
                       gb_bytes_text((double)info->memory_bytes).text);
    if (largest > (double)info->max_allocation_bytes)
        return gb_fail(GB_UNSUPPORTED, "needs %s in one buffer, and %s allows %s",
                       gb_bytes_text(largest).text, info->id,
                       gb_bytes_text((double)info->max_allocation_bytes).text);
    return GB_OK;
}

gb_status gb_device_allocate(gb_device *device, gb_buffer wanted, gb_buffer **buffer) {
    double bytes = (double)wanted.bytes;
    bool on_host = wanted.kind == GB_MEMORY_HOST || wanted.kind == GB_MEMORY_PINNED;
    if (on_host ? gb_require_host_memory("a buffer", bytes)
                : gb_require_memory(device, wanted.kind == GB_MEMORY_DEVICE ? bytes : 0, bytes))
        return gb_failure();
    if (wanted.kind != GB_MEMORY_HOST) {
        /* CUDA and OpenCL refuse an empty buffer. */
        gb_buffer made =
            wanted.bytes
                ? wanted
                : (gb_buffer){.kind = on_host ? wanted.kind : GB_MEMORY_DEVICE, .bytes = 1};
        if (device->backend->allocate(device->state, &made))
            return gb_fail(gb_failure(), "needs %s more: %s", gb_bytes_text(bytes).text,
                           gb_error_message());
        wanted = (gb_buffer){made.kind, wanted.bytes, made.handle, made.host};
    } else if (!(wanted.host = calloc(1, wanted.bytes))) {
        return gb_fail(GB_UNSUPPORTED, "needs %s more host memory", gb_bytes_text(bytes).text);
    }
    *buffer = memcpy(gb_new(1, sizeof wanted), &wanted, sizeof wanted);
    gb_list_add(&device->buffers, buffer);
    return GB_OK;
}

gb_status gb_buffer_new(gb_device *device, size_t bytes, gb_buffer **buffer) {
    if (gb_device_allocate(device, (gb_buffer){.kind = GB_MEMORY_DEVICE, .bytes = bytes}, buffer))
        return gb_failure();
    device->totals.device_bytes += (int64_t)bytes;
    return GB_OK;
}

gb_status gb_buffer_wrap(gb_device *device, const void *host, size_t bytes, gb_buffer **buffer) {
    if (!device->info.is_cpu)
        return gb_fail(GB_UNSUPPORTED, "%s cannot compute in host memory", device->info.id);
    gb_buffer wanted = {.kind = GB_MEMORY_WRAPPED, .bytes = bytes, .host = (void *)host};
    return gb_device_allocate(device, wanted, buffer);
}

void *gb_buffer_native(const gb_buffer *buffer) {
    return buffer->handle;
}

static gb_status host_memory(gb_device *device, gb_memory kind, size_t bytes, void **host) {
    gb_buffer *buffer = NULL;
    gb_status status =
        gb_device_allocate(device, (gb_buffer){.kind = kind, .bytes = bytes}, &buffer);
    *host = buffer ? buffer->host : NULL;
    return status;
}

gb_status gb_host_new(gb_device *device, size_t bytes, void **host) {
    return host_memory(device, GB_MEMORY_HOST, bytes, host);
}

gb_status gb_pinned_new(gb_device *device, size_t bytes, void **host) {
    return host_memory(device, device->info.runs_c ? GB_MEMORY_HOST : GB_MEMORY_PINNED, bytes,
                       host);
}

gb_status gb_buffer_from(gb_device *device, const gb_array *array, gb_buffer **buffer) {
    size_t bytes = gb_array_bytes(array);
    if (gb_buffer_new(device, bytes, buffer))
        return gb_failure();
    void *packed = NULL;
    if (!gb_array_is_dense(array)) {
        if (gb_require_host_memory("packing the input", (double)bytes))
            return gb_failure();
        packed = gb_new(1, bytes);
        gb_array_pack(array, packed);
    }
    int64_t start = gb_now();
    gb_step step = {.stage = "upload"};
    bool failed =
        gb_upload(device, step, *buffer, packed ? packed : array->data, bytes) || gb_finish(device);
    device->totals.upload_ns += gb_now() - start;
    free(packed);
    return failed ? gb_failure() : GB_OK;
}

gb_status gb_device_flush_cache(gb_device *device) {
    /* Some processors report the cache of a whole socket to a process with two of its cores. */
    const uint64_t most = 256 << 20;
    bool on_host = device->info.is_cpu;
    uint64_t bytes = on_host ? gb_host_cache_bytes() : 2 * device->info.cache_bytes;
    gb_buffer wanted = {.kind = on_host ? GB_MEMORY_HOST : GB_MEMORY_DEVICE,
                        .bytes = bytes < most ? bytes : most};
    if (wanted.bytes == 0)
        return GB_OK;
    if (!device->cache_filler)
        gb_device_allocate(device, wanted, &device->cache_filler);
    if (!device->cache_filler)
        return gb_failure();
    if (!on_host)
        return gb_fill(device, (gb_step){.stage = "flush"}, device->cache_filler, 0);
    /* One store per line: a large memset would go around the cache. */
    char *lines = device->cache_filler->host;
#pragma omp parallel for
    for (size_t i = 0; i < wanted.bytes; i += 64)
        lines[i]++;
    return GB_OK;
}
