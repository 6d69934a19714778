/* Looking for a few bytes of an answer in the buffers. */
#include <string.h>

#include "device/state.h"

gb_status gb_device_erase_needle(gb_device *device, const gb_needle *needle,
                                 const gb_buffer **holder) {
    *holder = NULL;
    GB_EACH_BUFFER (each, device) {
        unsigned char found[GB_NEEDLE_BYTES];
        if (!each->is_variants || each->buffer.kind == GB_MEMORY_WRAPPED || gb_is_scratch(each) ||
            each->buffer.bytes < needle->offset + needle->size)
            continue;
        if (gb_fetch_unseen(device, &each->buffer, needle->offset, found, needle->size))
            return gb_failure();
        if (memcmp(found, needle->bytes, needle->size) != 0)
            continue;
        *holder = &each->buffer;
        if (gb_erase(device, *holder, needle->offset, needle->size))
            return gb_failure();
    }
    return GB_OK;
}

const gb_buffer *gb_device_watch_uploads(gb_device *device, const gb_needle *needle) {
    const gb_buffer *target = device->audit.got_needle;
    device->audit.needle = needle;
    device->audit.got_needle = NULL;
    device->audit.waits_before_needle = device->totals.host_waits;
    return target;
}
