/* The checks that rest on what each buffer holds. */
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"
#include "device/state.h"

/* An upload or a prepared buffer counts as a form of the input from this part of its size on. */
enum { LEAST_SHARE_OF_INPUT = 8, LEAST_INPUT_BYTES = 4096, MOST_COPIED_BYTES = 64 << 20 };

size_t gb_input_bytes(const gb_case *problem) {
    size_t bytes = 0;
    for (int i = 0; i < GB_MAX_INPUTS; i++)
        bytes += gb_array_bytes(&problem->inputs[i].array);
    return bytes;
}

/* Whether something that could have written it has left it all one byte. */
static gb_status look_inside(gb_device *device, gb_allocation *exposed) {
    enum { CHUNK = 1 << 20 };
    size_t bytes = exposed->buffer.bytes;
    g_autofree unsigned char *chunk = gb_new(gb_min((int64_t)bytes, CHUNK) + 1, 1);
    gb_status status = GB_OK;
    bool is_one_byte = true;
    for (size_t first = 0; first < bytes && is_one_byte && !status; first += CHUNK) {
        size_t size = gb_min((int64_t)(bytes - first), CHUNK);
        status = gb_fetch_unseen(device, &exposed->buffer, first, chunk, size);
        is_one_byte = gb_is_uniform(chunk, size) && (first == 0 || *chunk == exposed->byte);
        exposed->byte = *chunk;
    }
    exposed->contents = !is_one_byte                        ? GB_EXPOSED
                        : exposed->byte == GB_FIRST_GARBAGE ? GB_GARBAGE
                                                            : GB_FILLED;
    return status;
}

static bool could_be_input(const gb_device *device, size_t bytes) {
    return bytes * LEAST_SHARE_OF_INPUT >= gb_input_bytes(device->audit.problem);
}

gb_status gb_device_settle(gb_device *device) {
    for (size_t i = 0; i < device->buffers->len; i++) {
        gb_allocation *each = gb_allocation_at(device, i);
        if (!gb_is_on_device(each))
            continue;
        bool is_exposed =
            each->contents == GB_EXPOSED || (each->is_native && each->contents != GB_UPLOADED);
        if (is_exposed && look_inside(device, each))
            return gb_failure();
        size_t bytes = gb_array_bytes(&each->source);
        each->is_input =
            each->contents == GB_UPLOADED &&
            (each->source.data || (bytes >= LEAST_INPUT_BYTES && could_be_input(device, bytes)));
        if (each->is_input && gb_fingerprint_of(device, &each->buffer, bytes, &each->fingerprint))
            return gb_failure();
        if (each->is_input && !each->source.data && bytes <= MOST_COPIED_BYTES &&
            gb_fetch_unseen(device, &each->buffer, 0, each->copy = gb_new(bytes, 1), bytes))
            return gb_failure();
    }
    device->audit.is_settled = true;
    return GB_OK;
}

bool gb_device_is_settled(const gb_device *device) {
    return device->audit.is_settled;
}

unsigned char gb_garbage_for(const gb_device *device, size_t index, int round) {
    static const unsigned char garbage[GB_GARBAGE_PATTERNS] = {GB_FIRST_GARBAGE, 0xff, 0xc5, 0xff};
    return gb_is_zeroed(device, index) ? 0 : garbage[round % sizeof garbage];
}

/* An output that `open` filled is filled again only every other time, since that also mends what a
 * kernel has left in it. */
gb_status gb_device_spoil(gb_device *device, int round, bool only_outputs) {
    for (size_t i = 0; i < device->buffers->len; i++) {
        const gb_allocation *each = gb_allocation_at(device, i);
        gb_submission fill = {.kind = GB_FILL,
                              .buffer = &each->buffer,
                              .bytes = each->buffer.bytes,
                              .byte = each->byte};
        if (gb_is_scratch(each) && (each->is_output || !only_outputs))
            fill.byte = gb_garbage_for(device, i, round);
        else if (each->contents != GB_FILLED || !each->is_output || each->is_restored || round % 2)
            continue;
        if (gb_submit_unseen(device, fill))
            return gb_failure();
    }
    return gb_drain(device);
}

/* What the input holds, with garbage in each word that differs from its upload, and the first byte
 * that does. The caller frees it. It is NULL if the upload is not known. */
static gb_status mark_changes(gb_device *device, const gb_allocation *input, unsigned char garbage,
                              char **marked, size_t *first) {
    size_t bytes = gb_array_bytes(&input->source);
    *marked = input->source.data || input->copy ? gb_new(bytes, 2) : NULL;
    if (!*marked)
        return GB_OK;
    char *now = *marked, *before = now + bytes;
    if (input->copy)
        memcpy(before, input->copy, bytes);
    else
        gb_array_pack(&input->source, before);
    if (gb_fetch_unseen(device, &input->buffer, 0, now, bytes))
        return gb_failure();
    for (*first = 0; *first + 1 < bytes && now[*first] == before[*first];)
        ++*first;
    for (size_t i = 0; i < bytes; i += 4) {
        size_t size = gb_min(4, (int64_t)(bytes - i));
        if (memcmp(now + i, before + i, size) != 0)
            memset(now + i, garbage, size);
    }
    return GB_OK;
}

gb_status gb_device_check_inputs(gb_device *device, gb_finding *finding) {
    *finding = (gb_finding){0};
    for (size_t i = 0; i < device->buffers->len; i++) {
        gb_allocation *input = gb_allocation_at(device, i);
        size_t bytes = gb_array_bytes(&input->source), first = 0, last = 0;
        gb_fingerprint now;
        if (!input->is_input || input->is_restored)
            continue;
        if (gb_fingerprint_of(device, &input->buffer, bytes, &now))
            return gb_failure();
        if (!gb_find_change(&input->fingerprint, &now, bytes, &first, &last))
            continue;
        g_autofree char *marked = NULL;
        gb_status status = mark_changes(device, input, 0, &marked, &first);
        device->audit.changed = input;
        finding->is_in_output = input->is_output;
        gb_append_text(finding->text, sizeof finding->text,
                       "changed input: %s differs from its upload %s byte %zu, and `restart` does "
                       "not restore it",
                       gb_buffer_name(device, &input->buffer).text, marked ? "at" : "soon after",
                       first);
        return status;
    }
    return GB_OK;
}

gb_status gb_device_erase_changes(gb_device *device, unsigned char garbage, bool *is_erased) {
    gb_allocation *input = device->audit.changed;
    size_t first = 0;
    g_autofree char *marked = NULL;
    if (mark_changes(device, input, garbage, &marked, &first))
        return gb_failure();
    gb_submission upload = {.kind = GB_UPLOAD,
                            .buffer = &input->buffer,
                            .host = marked,
                            .bytes = gb_array_bytes(&input->source)};
    *is_erased = marked;
    input->is_input = false;
    return marked ? gb_run_unseen(device, upload) : GB_OK;
}

/* A driver may keep a copy of wrapped memory. The old handle stays, for any code that holds it. */
static gb_status wrap_again(gb_device *device, gb_allocation *wrapped) {
    gb_buffer *fresh = NULL, old = wrapped->buffer;
    if (gb_device_allocate(device, old, false, &fresh))
        return gb_failure();
    wrapped->buffer = wrapped->whole = *fresh;
    *fresh = ((gb_allocation *)fresh)->whole = old;
    return GB_OK;
}

static gb_status upload_again(gb_device *device, const gb_allocation *input) {
    gb_submission upload = {.kind = GB_UPLOAD,
                            .buffer = &input->buffer,
                            .host = input->source.data,
                            .bytes = gb_array_bytes(&input->source)};
    g_autofree void *packed = gb_array_is_dense(&input->source) ? NULL : gb_new(upload.bytes, 1);
    if (packed)
        gb_array_pack(&input->source, upload.host = packed);
    return gb_run_unseen(device, upload);
}

gb_status gb_device_reload(gb_device *device, bool is_in_place_too) {
    for (size_t i = 0, count = device->buffers->len; i < count; i++) {
        gb_allocation *each = gb_allocation_at(device, i);
        bool is_wrapped = each->is_variants && each->buffer.kind == GB_MEMORY_WRAPPED;
        if (!is_in_place_too && (each->is_output || each->is_restored))
            continue;
        if ((each->buffer.kind == GB_MEMORY_CASE && gb_paint_guards(device, each)) ||
            (is_wrapped && !device->info.runs_c && wrap_again(device, each)) ||
            (each->source.data && upload_again(device, each)))
            return gb_failure();
        each->is_input &= !each->source.data;
    }
    return GB_OK;
}

bool gb_device_holds_plain_input(const gb_device *device) {
    const gb_input *inputs = device->audit.problem->inputs;
    size_t plain = 0, prepared = 0;
    GB_EACH_BUFFER (each, device) {
        if (!each->is_variants)
            continue;
        if (each->buffer.kind == GB_MEMORY_WRAPPED)
            *(gb_lies_in(inputs, each->buffer.host) ? &plain : &prepared) += each->buffer.bytes;
        else if (gb_lies_in(inputs, each->source.data))
            plain += gb_array_bytes(&each->source);
        else if (each->contents == GB_UPLOADED || each->contents == GB_EXPOSED)
            prepared += each->buffer.bytes;
    }
    return plain >= gb_input_bytes(device->audit.problem) && !could_be_input(device, prepared);
}

gb_status gb_device_digest_downloads(gb_device *device, gb_digest *digest) {
    *digest = (gb_digest){""};
    for (size_t i = 0; i < device->buffers->len; i++) {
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

gb_status gb_device_digest_outputs(gb_device *device, gb_digest *digest) {
    *digest = (gb_digest){""};
    return gb_sums_on_device(device) && !device->audit.has_indirect_outputs
               ? gb_device_digest_downloads(device, digest)
               : GB_OK;
}
