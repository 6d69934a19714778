/* Copies of all that a variant's buffers hold. */
#include <stdlib.h>

#include "device/state.h"

static bool is_writable(const gb_allocation *allocation) {
    return allocation->is_variants && allocation->buffer.bytes &&
           allocation->buffer.kind != GB_MEMORY_WRAPPED;
}

size_t gb_snapshot_bytes(const gb_device *device) {
    size_t bytes = 0;
    GB_EACH_BUFFER (each, device)
        bytes += is_writable(each) ? each->buffer.bytes : 0;
    return bytes;
}

static void free_copy(void *copy) {
    free(((gb_buffer_copy *)copy)->data);
}

gb_status gb_take_snapshot(gb_device *device, GArray **snapshot) {
    *snapshot = GB_OWNING_ARRAY_OF(gb_buffer_copy, free_copy);
    GB_EACH_BUFFER (each, device) {
        const gb_buffer *buffer = &each->buffer;
        if (!is_writable(each))
            continue;
        gb_buffer_copy copy = {gb_buffer_name(device, buffer), buffer->bytes,
                               gb_new(buffer->bytes, 1), each->is_output};
        gb_append(*snapshot, &copy);
        if (gb_fetch_unseen(device, buffer, 0, copy.data, copy.bytes))
            return gb_failure();
    }
    return GB_OK;
}

gb_status gb_restore_snapshot(gb_device *device, const GArray *snapshot) {
    size_t next = 0;
    GB_EACH_BUFFER (each, device) {
        if (!is_writable(each) || next == snapshot->len)
            continue;
        const gb_buffer_copy *copy = &g_array_index(snapshot, gb_buffer_copy, next++);
        gb_submission upload = {
            .kind = GB_UPLOAD, .buffer = &each->buffer, .host = copy->data, .bytes = copy->bytes};
        if (copy->bytes == upload.buffer->bytes && gb_submit_unseen(device, upload))
            return gb_failure();
    }
    return gb_drain(device);
}
