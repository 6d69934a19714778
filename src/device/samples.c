/* Cheap digests of what the buffers hold, to find an answer in them. */
#include <string.h>

#include "base/numbers.h"
#include "device/state.h"

enum { SAMPLE_PARTS = 3, SAMPLE_PART_BYTES = 512 };

/* The start, the middle and the end. */
static size_t sample_part(size_t size, int part, size_t *bytes) {
    *bytes = gb_least((int64_t)size, SAMPLE_PART_BYTES);
    return (size - *bytes) * part / (SAMPLE_PARTS - 1);
}

static gb_status sample_buffer(gb_device *device, const gb_buffer *buffer, size_t size,
                               gb_digest *digest) {
    char parts[SAMPLE_PARTS][SAMPLE_PART_BYTES] = {0};
    for (int i = 0; i < SAMPLE_PARTS; i++) {
        size_t bytes = 0, offset = sample_part(size, i, &bytes);
        if (!device)
            memcpy(parts[i], (const char *)buffer->host + offset, bytes);
        else if (gb_fetch_unseen(device, buffer, offset, parts[i], bytes))
            return gb_failure();
    }
    *digest = gb_digest_bytes(parts, sizeof parts);
    return GB_OK;
}

gb_digest gb_sample_of(const void *bytes, size_t size) {
    gb_digest digest = {""};
    sample_buffer(NULL, &(gb_buffer){.host = (void *)bytes}, size, &digest);
    return digest;
}

gb_status gb_device_sample(gb_device *device, size_t bytes, gb_list *samples) {
    device->audit.samples = samples;
    device->audit.sample_bytes = bytes;
    device->audit.waits_when_sampled = device->totals.host_waits;
    for (size_t i = 0; samples && i < device->buffers.count; i++) {
        const gb_allocation *each = gb_allocation_at(device, i);
        if (!each->is_variants || each->buffer.bytes < bytes || gb_is_scratch(each))
            continue;
        gb_sample *sample = gb_list_add(samples, &(gb_sample){.buffer = &each->buffer});
        if (sample_buffer(device, &each->buffer, bytes, &sample->digest))
            return gb_failure();
    }
    return GB_OK;
}

void gb_sample_upload(gb_device *device, const gb_submission *upload) {
    const gb_audit *audit = &device->audit;
    if (audit->samples && audit->phase == GB_IN_ITERATE && upload->bytes >= audit->sample_bytes &&
        device->totals.host_waits == audit->waits_when_sampled)
        gb_list_add(audit->samples, &(gb_sample){gb_sample_of(upload->host, audit->sample_bytes),
                                                 upload->buffer, true});
}

gb_status gb_device_digest_outputs(gb_device *device, gb_digest *digest) {
    *digest = (gb_digest){""};
    if (!gb_sums_on_device(device) || device->audit.downloads_in_iterate)
        return GB_OK;
    for (size_t i = 0; i < device->buffers.count; i++) {
        const gb_allocation *each = gb_allocation_at(device, i);
        gb_fingerprint now;
        if (!each->is_output)
            continue;
        if (gb_fingerprint_of(device, &each->buffer, each->buffer.bytes, &now))
            return gb_failure();
        *digest = gb_digest_extend(*digest, gb_digest_bytes(&now, sizeof now).hex);
    }
    return GB_OK;
}
