/* Buffers and host memory. */
#include <stdlib.h>

#include "base/host.h"
#include "base/numbers.h"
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

/* Whole pages, so that a buffer is aligned as it would be without them. */
static size_t guard_bytes(const gb_device *device, gb_buffer wanted) {
    const int64_t page = 4096, most = 64 << 10;
    size_t guard = gb_clamp(gb_round_up((int64_t)(wanted.bytes / 16), page), page, most);
    bool fits = wanted.bytes + 2 * guard <= device->info.max_allocation_bytes;
    return device->audit.problem && wanted.kind != GB_MEMORY_WRAPPED && fits ? guard : 0;
}

/* A large buffer starts a large page of its own, as in a user's program. 64 KiB into that page, a
 * streaming kernel took 2% less on an H100. */
static size_t gap_bytes(const gb_device *device, gb_buffer wanted, size_t guard) {
    size_t page = device->backend->page_bytes;
    bool has_own_pages = page && wanted.kind == GB_MEMORY_DEVICE && wanted.bytes > page / 2;
    return guard && has_own_pages ? page - guard : 0;
}

static void release(gb_device *device, gb_allocation *allocation) {
    gb_buffer *whole = &allocation->whole;
    if (allocation->buffer.handle && allocation->buffer.handle != whole->handle &&
        device->backend->slice)
        device->backend->release(device->state, &allocation->buffer);
    if (whole->kind == GB_MEMORY_HOST)
        free(whole->host);
    else if (whole->kind != GB_MEMORY_CASE)
        device->backend->release(device->state, whole);
    free(allocation->copy);
    free(allocation);
}

void gb_release_buffers(gb_device *device, bool only_variants) {
    for (size_t i = 0; i < device->buffers->len;)
        if (only_variants && !gb_allocation_at(device, i)->is_variants)
            i++;
        else
            release(device, g_ptr_array_remove_index(device->buffers, i));
}

/* CUDA and OpenCL refuse an empty buffer. */
static gb_status cut_out(gb_device *device, gb_allocation *made) {
    const gb_buffer *whole = &made->whole;
    gb_buffer *part = &made->buffer;
    part->host = whole->host ? (char *)whole->host + made->front : NULL;
    if (!made->front || whole->kind != GB_MEMORY_DEVICE) {
        part->handle = whole->handle;
        return GB_OK;
    }
    if (!device->backend->slice) {
        part->handle = (char *)whole->handle + made->gap + made->front;
        return GB_OK;
    }
    gb_buffer slice = {.bytes = part->bytes ? part->bytes : 1};
    gb_status status =
        device->backend->slice(device->state, whole, made->gap + made->front, &slice);
    part->handle = slice.handle;
    return status;
}

gb_status gb_device_allocate(gb_device *device, gb_buffer wanted, bool is_variants,
                             gb_buffer **buffer) {
    *buffer = NULL;
    double bytes = (double)wanted.bytes;
    bool on_host = wanted.kind == GB_MEMORY_HOST || wanted.kind == GB_MEMORY_PINNED;
    if (on_host ? gb_require_host_memory("a buffer", bytes)
                : gb_require_memory(device, wanted.kind == GB_MEMORY_DEVICE ? bytes : 0, bytes))
        return gb_failure();
    if (!wanted.bytes && !on_host)
        wanted = (gb_buffer){.kind = GB_MEMORY_DEVICE};
    size_t guard = is_variants ? guard_bytes(device, wanted) : 0;
    size_t gap = gap_bytes(device, wanted, guard);
    gb_buffer whole = wanted;
    whole.bytes = gb_max((int64_t)(gap + wanted.bytes + 2 * guard), 1);
    if (whole.kind != GB_MEMORY_HOST && device->backend->allocate(device->state, &whole)) {
        device->totals.was_refused_memory = true;
        return gb_fail(gb_failure(), "needs %s more: %s", gb_bytes_text(bytes).text,
                       gb_error_message());
    }
    if (whole.kind == GB_MEMORY_HOST && !(whole.host = calloc(1, whole.bytes)))
        return gb_fail(GB_UNSUPPORTED, "needs %s more host memory", gb_bytes_text(bytes).text);
    gb_allocation *made = gb_new(1, sizeof *made);
    *made = (gb_allocation){.buffer = wanted,
                            .whole = whole,
                            .gap = gap,
                            .front = guard,
                            .back = guard,
                            .is_variants = is_variants,
                            .is_late = device->audit.is_settled};
    g_ptr_array_add(device->buffers, made);
    *buffer = &made->buffer;
    if (cut_out(device, made))
        return gb_failure();
    /* Painting waits for the device, which a hold would never let finish. */
    int64_t start = gb_now();
    gb_status status = device->is_held ? GB_OK : gb_paint_guards(device, made);
    /* An OpenCL driver finds the memory only at its first use. */
    device->totals.was_refused_memory |= status == GB_UNSUPPORTED;
    device->totals.audit_ns += gb_now() - start;
    return status;
}

gb_status gb_new_with_garbage(gb_device *device, gb_buffer wanted, gb_buffer **buffer) {
    if (gb_device_allocate(device, wanted, true, buffer) || !*buffer)
        return gb_failure();
    if (!device->audit.problem || device->is_held)
        return GB_OK;
    int64_t start = gb_now();
    gb_status status = gb_erase(device, *buffer, 0, wanted.bytes);
    device->totals.audit_ns += gb_now() - start;
    return status;
}

gb_status gb_buffer_new(gb_device *device, size_t bytes, gb_buffer **buffer) {
    if (gb_new_with_garbage(device, (gb_buffer){.kind = GB_MEMORY_DEVICE, .bytes = bytes}, buffer))
        return gb_failure();
    device->totals.device_bytes += (int64_t)bytes;
    return GB_OK;
}

gb_status gb_buffer_wrap(gb_device *device, const void *host, size_t bytes, gb_buffer **buffer) {
    if (!device->info.is_cpu)
        return gb_fail(GB_UNSUPPORTED, "%s cannot compute in host memory", device->info.id);
    gb_buffer wanted = {.kind = GB_MEMORY_WRAPPED, .bytes = bytes, .host = (void *)host};
    return gb_device_allocate(device, wanted, true, buffer);
}

void *gb_buffer_native(const gb_buffer *buffer) {
    gb_allocation *allocation = (gb_allocation *)buffer;
    allocation->is_native = true;
    return buffer->handle;
}

gb_status gb_host_new(gb_device *device, size_t bytes, void **host) {
    gb_buffer wanted = {.kind = GB_MEMORY_HOST, .bytes = bytes}, *buffer = NULL;
    gb_status status = gb_device_allocate(device, wanted, true, &buffer);
    *host = buffer ? buffer->host : NULL;
    return status;
}

gb_status gb_pinned_new(gb_device *device, size_t bytes, void **host) {
    gb_memory kind = device->info.runs_c ? GB_MEMORY_HOST : GB_MEMORY_PINNED;
    gb_buffer wanted = {.kind = kind, .bytes = bytes}, *buffer = NULL;
    gb_status status = gb_new_with_garbage(device, wanted, &buffer);
    *host = buffer ? buffer->host : NULL;
    return status;
}

gb_status gb_buffer_from(gb_device *device, const gb_array *array, gb_buffer **buffer) {
    size_t bytes = gb_array_bytes(array);
    if (gb_device_allocate(device, (gb_buffer){.kind = GB_MEMORY_DEVICE, .bytes = bytes}, true,
                           buffer))
        return gb_failure();
    device->totals.device_bytes += (int64_t)bytes;
    g_autofree void *packed = NULL;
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
    if (packed)
        gb_note_source(device, *buffer, array);
    return failed ? gb_failure() : GB_OK;
}

uint64_t gb_free_memory(const gb_device *device) {
    const gb_device_info *info = &device->info;
    if (info->is_cpu)
        return gb_min((int64_t)gb_host_free_memory(), (int64_t)info->memory_bytes);
    /* A GPU also needs room for the buffer that flushes its cache. */
    uint64_t left = device->backend->free_memory ? device->backend->free_memory(device->state)
                                                 : info->memory_bytes;
    return gb_clamp((int64_t)left - 2 * (int64_t)info->cache_bytes, 0, (int64_t)info->memory_bytes);
}
