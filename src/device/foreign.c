#include "device/foreign.h"

#include <string.h>

#include "base/host.h"
#include "base/text.h"
#include "device/cuda_api.h"
#include "device/state.h"

void gb_note_interpreted(gb_device *device, const char *file, const char *text,
                         const char *libraries, int64_t compile_ns) {
    gb_source source = {.file = file, .is_verbatim = true};
    gb_note_program(device, &(gb_build){&source, text, .options = ""});
    gb_copy_text(device->totals.libraries, sizeof device->totals.libraries, libraries);
    device->totals.compile_ns += compile_ns;
    /* Its kernels cannot be read, and those that PyTorch generates often ask for this. */
    device->audit.may_pin = true;
}

gb_status gb_copy_foreign(const gb_device *device, const gb_buffer *buffer, void *from,
                          void *stream) {
    if (!device->info.runs_c)
        return GB_CU(MemcpyAsync, buffer->handle, from, buffer->bytes, stream);
    memmove(buffer->handle, from, buffer->bytes);
    return GB_OK;
}

static gb_status return_unseen(gb_device *device, gb_status status) {
    device->returned = gb_now();
    return status;
}

gb_status gb_fetch_foreign(gb_device *device, const gb_buffer *buffer, void *from) {
    return return_unseen(device, gb_copy_foreign(device, buffer, from, GB_CUDA_DEFAULT_STREAM));
}

gb_status gb_spoil_foreign(gb_device *device, const gb_buffer *buffer, void *from) {
    gb_buffer foreign = {.kind = GB_MEMORY_DEVICE, .bytes = buffer->bytes, .handle = from};
    gb_submission fill = {
        .kind = GB_FILL, .buffer = &foreign, .bytes = buffer->bytes, .byte = GB_FIRST_GARBAGE};
    return return_unseen(device, device->backend->submit(device->state, &fill, NULL));
}
