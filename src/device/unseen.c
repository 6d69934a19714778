/* The runner's own transfers, which no timeline or trace shows. */
#include <string.h>

#include "base/host.h"
#include "device/state.h"

char *gb_host_address(const gb_device *device, const gb_buffer *buffer) {
    return buffer->host ? buffer->host : device->info.runs_c ? buffer->handle : NULL;
}

gb_status gb_submit_unseen(gb_device *device, gb_submission command) {
    char *address = gb_host_address(device, command.buffer);
    if (!address)
        return device->backend->submit(device->state, &command, NULL);
    if (command.kind == GB_FILL)
        gb_fill_in_parallel(address + command.offset, command.byte, command.bytes);
    else if (command.kind == GB_UPLOAD)
        memcpy(address + command.offset, command.host, command.bytes);
    else
        memcpy(command.host, address + command.offset, command.bytes);
    return GB_OK;
}

gb_status gb_drain(gb_device *device) {
    return device->backend->finish ? device->backend->finish(device->state) : GB_OK;
}

gb_status gb_run_unseen(gb_device *device, gb_submission command) {
    return gb_submit_unseen(device, command) ? gb_failure() : gb_drain(device);
}

gb_status gb_fetch_unseen(gb_device *device, const gb_buffer *buffer, size_t offset, void *host,
                          size_t bytes) {
    gb_submission download = {
        .kind = GB_DOWNLOAD, .buffer = buffer, .offset = offset, .host = host, .bytes = bytes};
    return gb_run_unseen(device, download);
}

gb_status gb_erase(gb_device *device, const gb_buffer *buffer, size_t offset, size_t bytes) {
    gb_submission fill = {.kind = GB_FILL,
                          .buffer = buffer,
                          .offset = offset,
                          .bytes = bytes,
                          .byte = GB_FIRST_GARBAGE};
    return gb_run_unseen(device, fill);
}
