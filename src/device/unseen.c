/* The runner's own transfers, which no timeline or trace shows. */
#include <string.h>

#include "device/state.h"

char *gb_host_address(const gb_device *device, const gb_buffer *buffer) {
    return buffer->host ? buffer->host : device->info.runs_c ? buffer->handle : NULL;
}

static void fill_in_parallel(char *bytes, unsigned char byte, size_t size) {
    const size_t block = 1 << 20;
#pragma omp parallel for if (size > 4 * block)
    for (size_t first = 0; first < size; first += block)
        memset(bytes + first, byte, size - first < block ? size - first : block);
}

gb_status gb_submit_unseen(gb_device *device, gb_submission command) {
    char *address = gb_host_address(device, command.buffer);
    if (!address)
        return device->backend->submit(device->state, &command, NULL);
    if (command.kind == GB_FILL) {
        fill_in_parallel(address + command.offset, command.byte, command.bytes);
    } else if (command.kind == GB_UPLOAD) {
        memcpy(address + command.offset, command.host, command.bytes);
    } else {
        memcpy(command.host, address + command.offset, command.bytes);
    }
    return GB_OK;
}

gb_status gb_fetch_unseen(gb_device *device, const gb_buffer *buffer, size_t offset, void *host,
                          size_t bytes) {
    gb_submission download = {
        .kind = GB_DOWNLOAD, .buffer = buffer, .offset = offset, .host = host, .bytes = bytes};
    return gb_submit_unseen(device, download) ? gb_failure()
                                              : device->backend->finish(device->state);
}

gb_status gb_erase(gb_device *device, const gb_buffer *buffer, size_t offset, size_t bytes) {
    gb_submission fill = {.kind = GB_FILL,
                          .buffer = buffer,
                          .offset = offset,
                          .bytes = bytes,
                          .byte = GB_FIRST_GARBAGE};
    return gb_submit_unseen(device, fill) ? gb_failure() : device->backend->finish(device->state);
}
