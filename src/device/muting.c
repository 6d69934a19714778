/* A repetition without its timed commands, in which nothing should happen. */
#include <poll.h>

#include "base/text.h"
#include "device/state.h"

enum { STRAY_MILLISECONDS = 5 };

/* On the cpu device, a handle is an address that the host may write in the ordinary way. */
static bool is_watched(const gb_device *device, const gb_allocation *allocation) {
    return allocation->is_native && !device->info.runs_c;
}

gb_status gb_device_mute(gb_device *device, bool captures) {
    for (size_t i = 0; i < device->buffers->len; i++) {
        gb_allocation *each = gb_allocation_at(device, i);
        if (is_watched(device, each) &&
            gb_fingerprint_of(device, &each->buffer, each->buffer.bytes, &each->when_muted))
            return gb_failure();
    }
    device->audit.is_muted = true;
    device->audit.captures = captures && device->backend->call_in_vain;
    device->audit.left_a_fork = false;
    device->audit.muted_waits = 0;
    return GB_OK;
}

gb_status gb_device_unmute(gb_device *device, gb_finding *finding) {
    device->audit.is_muted = false;
    *finding = (gb_finding){0};
    if (device->audit.left_a_fork)
        gb_copy_text(finding->text, sizeof finding->text,
                     "stray work: another stream waits for the one that gb_call gave it, but is "
                     "not joined to it again, and would not be timed");
    bool has_waited = false;
    for (size_t i = 0; i < device->buffers->len && !*finding->text; i++) {
        const gb_allocation *each = gb_allocation_at(device, i);
        if (!is_watched(device, each))
            continue;
        /* OpenCL cannot wait for a queue that is not ours. */
        poll(NULL, 0, has_waited ? 0 : STRAY_MILLISECONDS);
        has_waited = true;
        gb_fingerprint now;
        size_t first = 0, last = 0;
        if (gb_finish(device) || gb_fingerprint_of(device, &each->buffer, each->buffer.bytes, &now))
            return gb_failure();
        if (gb_find_change(&each->when_muted, &now, each->buffer.bytes, &first, &last))
            gb_append_text(finding->text, sizeof finding->text,
                           "stray work: another stream or queue wrote between bytes %zu and %zu of "
                           "%s, and would not be timed",
                           first, last, gb_buffer_name(device, &each->buffer).text);
    }
    return GB_OK;
}
