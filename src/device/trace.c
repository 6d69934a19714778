/* Writing down what a device is asked to do. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "device/state.h"

enum { MOST_COMMANDS = 100000 };

typedef struct {
    const void *kernel;
    char name[64];
} named_kernel;

struct gb_trace {
    const char *folder;
    FILE *file;
    int programs, commands;
    GArray *kernels; /* named_kernel */
};

gb_status gb_device_trace(gb_device *device, const char *folder) {
    g_autofree char *path = g_strdup_printf("%s/trace.txt", folder);
    FILE *file = fopen(path, "we");
    if (!file)
        return gb_fail(GB_FAILED, "cannot write %s: %s", path, strerror(errno));
    setvbuf(file, NULL, _IOLBF, 0);
    device->trace = gb_new(1, sizeof *device->trace);
    *device->trace = (struct gb_trace){folder, file, .kernels = GB_ARRAY_OF(named_kernel)};
    return GB_OK;
}

gb_status gb_trace_program(gb_device *device, const gb_build *build) {
    struct gb_trace *trace = device->trace;
    if (!trace || !build->text)
        return GB_OK;
    bool is_cuda = strcmp(device->backend->name, "cuda") == 0;
    g_autofree char *path = g_strdup_printf("%s/program-%d.%s", trace->folder, trace->programs++,
                                            is_cuda ? "cu" : "cl");
    fprintf(trace->file, "compile %s from %s, options: %s\n", basename(path), build->source->file,
            build->options);
    return gb_write_file(path, build->text, strlen(build->text));
}

void gb_trace_kernel(gb_device *device, const void *kernel, const char *name) {
    if (!device->trace)
        return;
    named_kernel *named = gb_append(device->trace->kernels, &(named_kernel){.kernel = kernel});
    gb_copy_text(named->name, sizeof named->name, name);
}

static void print_buffer(const gb_device *device, const gb_buffer *buffer) {
    if (buffer)
        fprintf(device->trace->file, " buffer%zu[%zu bytes]", gb_buffer_number(device, buffer),
                buffer->bytes);
    else
        fputs(" null", device->trace->file);
}

static void print_launch(const gb_device *device, const gb_submission *command) {
    const struct gb_trace *trace = device->trace;
    const named_kernel *kernels = (const named_kernel *)trace->kernels->data;
    size_t i = 0;
    while (i < trace->kernels->len && kernels[i].kernel != command->kernel)
        i++;
    fprintf(trace->file, "launch %s as", i < trace->kernels->len ? kernels[i].name : "a kernel");
    gb_grid grid[3];
    for (int side = 0, sides = gb_grid_of(command, grid); side < sides; side++)
        fprintf(trace->file, "%s %" PRId64 " groups of %d", side ? " by" : "", grid[side].groups,
                grid[side].group_size);
    fputs(", arguments:", trace->file);
    for (const gb_arg *arg = command->args; arg->kind != GB_ARG_END; arg++) {
        if (arg->kind == GB_ARG_BUFFER)
            print_buffer(device, arg->buffer);
        else if (arg->kind == GB_ARG_LOCAL)
            fprintf(trace->file, " local[%" PRId64 " bytes]", arg->value.integer);
        else if (arg->kind == GB_ARG_F64 || arg->kind == GB_ARG_F32)
            fprintf(trace->file, " %a",
                    arg->kind == GB_ARG_F64 ? arg->value.real : arg->value.single);
        else
            fprintf(trace->file, " %" PRId64, arg->value.integer);
    }
}

void gb_trace_command(gb_device *device, gb_step step, const gb_submission *command) {
    struct gb_trace *trace = device->trace;
    if (!trace || trace->commands > MOST_COMMANDS)
        return;
    if (trace->commands++ == MOST_COMMANDS) {
        fputs("later commands are left out\n", trace->file);
        return;
    }
    fprintf(trace->file, "%s, queue %d: ", step.stage, step.queue);
    if (command->kind == GB_LAUNCH)
        print_launch(device, command);
    else if (command->kind == GB_FILL)
        fprintf(trace->file, "fill with 0x%02x", command->byte);
    else if (command->buffer)
        fprintf(trace->file, "%s %zu bytes", command->kind == GB_UPLOAD ? "upload" : "download",
                command->bytes);
    else
        fputs("native call", trace->file);
    if (command->buffer)
        print_buffer(device, command->buffer);
    fputc('\n', trace->file);
}

void gb_trace_close(gb_device *device) {
    if (!device->trace)
        return;
    fclose(device->trace->file);
    g_clear_pointer(&device->trace->kernels, g_array_unref);
    free(device->trace);
}
