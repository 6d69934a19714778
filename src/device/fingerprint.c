/* Checksums of buffers. A GPU takes its own, which is a hundred times faster than reading them. */
#include <stdlib.h>

#include "base/numbers.h"
#include "device/state.h"

enum { GROUP_SIZE = 64, MOST_GROUPS_EACH = 64, GROUP_BYTES = 16 << 10 };

static size_t section_bytes(size_t bytes) {
    return gb_round_up(gb_ceil_div((int64_t)bytes, GB_SECTIONS), 4);
}

static uint64_t checksum_of(const char *bytes, size_t size) {
    return strtoull(gb_digest_bytes(bytes, size).hex + 16, NULL, 16);
}

static gb_status sum_on_host(gb_device *device, const gb_buffer *buffer, size_t bytes,
                             gb_fingerprint *fingerprint) {
    const char *address = gb_host_address(device, buffer);
    int64_t each = (int64_t)section_bytes(bytes), sections = gb_ceil_div((int64_t)bytes, each);
    /* Small buffers come over at once. */
    int64_t together = address || bytes <= 4 << 20 ? GB_SECTIONS : 1;
    g_autofree char *copy = address ? NULL : gb_new(together, each);
    gb_status status = GB_OK;
    for (int64_t first = 0; first < sections && !status; first += together) {
        int64_t left = (int64_t)bytes - first * each;
        if (copy)
            status =
                gb_fetch_unseen(device, buffer, first * each, copy, gb_min(left, together * each));
#pragma omp parallel for if (address && bytes > 4 << 20)
        for (int64_t i = 0; i < gb_min(together, sections); i++)
            fingerprint->sections[first + i] =
                checksum_of((copy ? copy : address) + i * each, gb_min(left - i * each, each));
    }
    return status;
}

static gb_status sum_on_device(gb_device *device, const gb_buffer *buffer, size_t bytes,
                               gb_fingerprint *fingerprint) {
    gb_buffer room = {.kind = GB_MEMORY_DEVICE, .bytes = sizeof *fingerprint};
    void *kernel = NULL;
    if ((!device->audit.sections &&
         gb_device_allocate(device, room, false, &device->audit.sections)) ||
        gb_find_own_kernel(device, "audit.cl", "checksum", &kernel))
        return gb_failure();
    const gb_buffer *sums = device->audit.sections;
    int64_t each = (int64_t)section_bytes(bytes);
    int64_t groups_each = gb_min(gb_ceil_div(each, GROUP_BYTES), MOST_GROUPS_EACH);
    const gb_arg args[] = {gb_arg_buffer(buffer),   gb_arg_i64((int64_t)bytes), gb_arg_i64(each),
                           gb_arg_i64(groups_each), gb_arg_buffer(sums),        {0}};
    gb_submission clear = {.kind = GB_FILL, .buffer = sums, .bytes = sums->bytes};
    gb_submission launch = {.kind = GB_LAUNCH,
                            .buffer = sums,
                            .kernel = kernel,
                            .grid = {GB_SECTIONS * groups_each, GROUP_SIZE},
                            .args = args};
    if (gb_submit_unseen(device, clear) || gb_submit_unseen(device, launch))
        return gb_failure();
    return gb_fetch_unseen(device, sums, 0, fingerprint, sizeof *fingerprint);
}

bool gb_sums_on_device(const gb_device *device) {
    const gb_device_info *info = &device->info;
    return !info->is_cpu && info->max_group_size >= GROUP_SIZE;
}

gb_status gb_fingerprint_of(gb_device *device, const gb_buffer *buffer, size_t bytes,
                            gb_fingerprint *fingerprint) {
    *fingerprint = (gb_fingerprint){0};
    if (bytes == 0)
        return GB_OK;
    return gb_sums_on_device(device) && !buffer->host
               ? sum_on_device(device, buffer, bytes, fingerprint)
               : sum_on_host(device, buffer, bytes, fingerprint);
}

bool gb_find_change(const gb_fingerprint *a, const gb_fingerprint *b, size_t bytes, size_t *first,
                    size_t *last) {
    int i = 0;
    while (i < GB_SECTIONS && a->sections[i] == b->sections[i])
        i++;
    *first = i * section_bytes(bytes);
    *last = gb_min((int64_t)(*first + section_bytes(bytes)), (int64_t)bytes) - 1;
    return i < GB_SECTIONS;
}
