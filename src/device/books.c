/* What is noted of each buffer and program. A variant does not say which are its inputs, outputs
 * and scratch, so the device learns that from the commands that name them. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "device/state.h"

bool gb_lies_in(const gb_input *inputs, const void *address) {
    for (int i = 0; i < GB_MAX_INPUTS; i++)
        if ((uintptr_t)address - (uintptr_t)inputs[i].mapping < inputs[i].mapped_bytes)
            return true;
    return false;
}

bool gb_is_uniform(const unsigned char *bytes, size_t size) {
    return size == 0 || memcmp(bytes, bytes + 1, size - 1) == 0;
}

size_t gb_buffer_number(const gb_device *device, const gb_buffer *buffer) {
    size_t number = 0;
    for (size_t i = 0; i < device->buffers->len && &gb_allocation_at(device, i)->buffer != buffer;
         i++)
        number += gb_allocation_at(device, i)->is_variants;
    return number;
}

gb_finding gb_buffer_name(const gb_device *device, const gb_buffer *buffer) {
    const gb_allocation *named = (const gb_allocation *)buffer;
    gb_finding name = {0};
    if (named->is_variants)
        gb_append_text(name.text, sizeof name.text, "%s %zu (%zu bytes%s%s)",
                       buffer->host ? "host buffer" : "buffer", gb_buffer_number(device, buffer),
                       buffer->bytes, *named->use ? ", " : "", named->use);
    else
        gb_append_text(name.text, sizeof name.text, "%s (%zu bytes)", named->use, buffer->bytes);
    return name;
}

void gb_name_buffer(gb_buffer *buffer, const char *argument) {
    gb_allocation *named = (gb_allocation *)buffer;
    g_snprintf(named->use, sizeof named->use, "argument %s", argument);
}

void gb_note_source(gb_device *device, gb_buffer *buffer, const gb_array *source) {
    const gb_case *problem = device->audit.problem;
    gb_allocation *target = (gb_allocation *)buffer;
    if (!problem || device->audit.is_settled)
        return;
    target->source = *source;
    if (gb_lies_in(problem->inputs, source->data) || gb_lies_in(problem->derived, source->data))
        target->contents = GB_UPLOADED;
    else
        target->source.data = NULL;
}

static void note_launch(const gb_device *device, gb_step step, const gb_arg *args) {
    for (int i = 0; args[i].kind != GB_ARG_END; i++) {
        gb_allocation *passed = (gb_allocation *)args[i].buffer;
        if (args[i].kind != GB_ARG_BUFFER || !passed)
            continue;
        if (!*passed->use)
            gb_append_text(passed->use, sizeof passed->use, "argument %d of stage %s", i,
                           step.stage);
        if (!device->audit.is_settled && passed->contents != GB_UPLOADED)
            passed->contents = GB_EXPOSED;
    }
}

static void look_for_needle(gb_device *device, const gb_submission *upload) {
    gb_audit *audit = &device->audit;
    const gb_needle *needle = audit->needle;
    if (needle && device->totals.host_waits == audit->waits_before_needle &&
        upload->bytes >= needle->offset + needle->size &&
        memcmp((const char *)upload->host + needle->offset, needle->bytes, needle->size) == 0)
        audit->got_needle = upload->buffer;
}

static void note_write(gb_device *device, const gb_submission *command) {
    gb_audit *audit = &device->audit;
    gb_allocation *target = (gb_allocation *)command->buffer;
    bool is_upload = command->kind == GB_UPLOAD;
    target->is_restored |= audit->phase == GB_IN_RESTART;
    /* It is a slot that data streams through. */
    target->is_input &= audit->phase != GB_IN_ITERATE;
    if (is_upload)
        look_for_needle(device, command);
    if (audit->is_settled || command->bytes == 0)
        return;
    bool is_fill = !is_upload || (command->bytes == target->buffer.bytes &&
                                  gb_is_uniform(command->host, command->bytes));
    target->contents = is_fill ? GB_FILLED : GB_UPLOADED;
    target->byte = is_upload ? *(const unsigned char *)command->host : command->byte;
    gb_array source = gb_vector(GB_U8, (int64_t)command->bytes);
    source.data = command->host;
    gb_note_source(device, &target->buffer, &source);
}

void gb_note_command(gb_device *device, gb_step step, const gb_submission *command) {
    gb_audit *audit = &device->audit;
    if (!audit->problem || audit->phase == GB_IN_RUNNER)
        return;
    audit->has_indirect_outputs |= audit->phase == GB_IN_READ && command->kind != GB_DOWNLOAD;
    if (command->kind == GB_LAUNCH) {
        note_launch(device, step, command->args);
    } else if (command->kind == GB_UPLOAD || command->kind == GB_FILL) {
        note_write(device, command);
    } else if (command->kind == GB_DOWNLOAD) {
        device->totals.downloaded_bytes += command->bytes;
        ((gb_allocation *)command->buffer)->is_output |= audit->phase == GB_IN_READ;
        audit->has_indirect_outputs |= audit->phase == GB_IN_ITERATE;
    }
}

bool gb_is_on_device(const gb_allocation *allocation) {
    return allocation->is_variants && !allocation->is_late &&
           allocation->buffer.kind == GB_MEMORY_DEVICE;
}

bool gb_is_scratch(const gb_allocation *allocation) {
    return gb_is_on_device(allocation) && allocation->contents == GB_GARBAGE;
}

/* Each checkout and replay has other folders, and the digest covers what is included from them. */
static char *without_paths(const char *options) {
    g_autoptr(GRegex) path =
        g_regex_new("(?<!\\S)-(I|L|isystem|iquote|idirafter|include) (?:'[^']*'|\\\\.|\\S)+ ?",
                    G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(path, options, -1, 0, "", 0, NULL);
}

void gb_note_program(gb_device *device, const gb_build *build) {
    gb_device_totals *totals = &device->totals;
    device->audit.may_pin |= strstr(build->text, "evict_last") || strstr(build->text, "cache_hint");
    char *options = totals->kernel_options;
    size_t size = sizeof totals->kernel_options;
    g_autofree char *flags = build->source->is_verbatim ? without_paths(build->options) : NULL;
    gb_append_text(options, size, "%s%s %s", *options ? "; " : "", build->source->file,
                   flags ? flags : build->options);
    for (const gb_define *define = build->source->defines; define && define->name; define++)
        gb_append_text(options, size, " -D%s=%" PRId64, define->name, define->value);
    /* Without the defines, which come first: another launch shape is not another source. Nor is
     * another checkout, whose folders stand in a verbatim source's options. */
    totals->kernel_digest = gb_digest_extend(
        gb_digest_extend(totals->kernel_digest, build->source->is_verbatim ? "" : build->options),
        strstr(build->text, "#line"));
}
