/* Opening and closing a device, and building its programs. */
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "base/text.h"
#include "device/libraries.h"
#include "device/machine_code.h"
#include "device/state.h"

const gb_backend *const gb_backends[] = {&gb_reference_backend, &gb_cpu_backend, &gb_opencl_backend,
                                         &gb_cuda_backend, NULL};

const gb_backend *gb_backend_named(const char *name) {
    const gb_backend *const *backend = gb_backends;
    while (*backend && strcmp((*backend)->name, name) != 0)
        backend++;
    return *backend;
}

gb_status gb_device_list(const gb_backend *backend, GArray *devices) {
    size_t first = devices->len;
    if (backend->list(devices))
        return gb_failure();
    gb_digest stack = gb_stack_digest();
    for (size_t i = first; i < devices->len; i++) {
        gb_device_info *info = (gb_device_info *)devices->data + i;
        gb_copy_text(info->backend, sizeof info->backend, backend->name);
        gb_copy_text(info->id, sizeof info->id, backend->name);
        if (!info->runs_c) {
            gb_append_text(info->id, sizeof info->id, ":%zu", i - first);
            gb_copy_text(info->stack_digest, sizeof info->stack_digest, stack.hex);
        }
    }
    return GB_OK;
}

static gb_device blank_device(const gb_backend *backend, void *state, const gb_device_info *info) {
    return (gb_device){
        .backend = backend,
        .state = state,
        .info = *info,
        .totals.replacements = gb_new_memory(),
        .totals.loaded = gb_new_memory(),
        .totals.machine_code = GB_ARRAY_OF(gb_machine_code),
        .buffers = g_ptr_array_new(),
        .sequences = gb_new_memory(),
        .own_code = g_hash_table_new(g_str_hash, g_str_equal),
        .pending = GB_ARRAY_OF(gb_pending),
    };
}

static void free_lists(gb_device *device) {
    g_ptr_array_unref(device->totals.replacements);
    g_ptr_array_unref(device->totals.loaded);
    g_array_unref(device->totals.machine_code);
    g_ptr_array_unref(device->buffers);
    g_ptr_array_unref(device->sequences);
    g_hash_table_unref(device->own_code);
    g_array_unref(device->pending);
}

gb_status gb_device_open(const gb_backend *backend, const gb_device_info *info,
                         const char *kernel_folder, gb_device **device) {
    gb_device *opened = gb_new(1, sizeof *opened);
    *opened = blank_device(backend, gb_new(1, backend->state_size), info);
    opened->kernel_folder = kernel_folder;
    const char *colon = strchr(info->id, ':');
    int index = colon ? (int)strtol(colon + 1, NULL, 10) : 0;
    gb_status status = backend->open(opened->state, index, &opened->info);
    if (status) {
        backend->close(opened->state);
        free_lists(opened);
        free(opened->state);
        free(opened);
        opened = NULL;
    }
    *device = opened;
    return status;
}

void gb_device_clear(gb_device *device) {
    gb_device_hold(device, false);
    gb_device_collect(device, NULL);
    gb_release_buffers(device, true);
    g_ptr_array_set_size(device->sequences, 0);
    device->totals.device_bytes = 0;
    device->audit.is_settled = false;
}

static void free_books(gb_device *device) {
    gb_device_clear(device);
    gb_release_buffers(device, false);
    gb_trace_close(device);
    free_lists(device);
}

/* Only what is named here outlives a variant. */
gb_status gb_device_renew(gb_device *device) {
    gb_device renewed = blank_device(device->backend, device->state, &device->info);
    if (g_ptr_array_remove(device->buffers, device->cache_filler))
        g_ptr_array_add(renewed.buffers, renewed.cache_filler = device->cache_filler);
    renewed.bandwidth = device->bandwidth;
    renewed.clock = device->clock;
    free_books(device);
    *device = renewed;
    gb_status status = gb_drain(device);
    device->backend->clear(device->state);
    return status;
}

void gb_device_close(gb_device *device) {
    if (!device)
        return;
    free_books(device);
    device->backend->close(device->state);
    free(device->state);
    free(device);
}

void gb_device_replace_kernels(gb_device *device, const char *kernel_folder) {
    device->kernel_folder = kernel_folder;
}

bool gb_device_was_shared(const gb_device *device) {
    bool is_native = device->totals.native_calls;
    GB_EACH_BUFFER (each, device)
        is_native |= each->is_native;
    return is_native && !device->info.runs_c;
}

const gb_device_info *gb_device_about(const gb_device *device) {
    return &device->info;
}

const gb_device_totals *gb_device_totals_of(const gb_device *device) {
    return &device->totals;
}

/* Every kernel includes portable.h, which counts on these. */
static gb_status require_features(const gb_device_info *info) {
    const char *missing = !info->has_f64            ? "doubles"
                          : !info->has_atomics64    ? "64-bit atomics"
                          : !info->keeps_subnormals ? "subnormal numbers"
                                                    : NULL;
    return missing ? gb_fail(GB_UNSUPPORTED, "needs %s, which %s lacks", missing, info->id) : GB_OK;
}

static const char *compiler_options(const gb_device *device) {
    const gb_backend *backend = device->backend;
    return backend->options ? backend->options(device->state) : backend->compiler_options;
}

gb_status gb_find_own_kernel(gb_device *device, const char *file, const char *name, void **kernel) {
    if ((*kernel = g_hash_table_lookup(device->own_code, name)))
        return GB_OK;
    gb_source source = {.file = file};
    g_autofree char *text = NULL;
    void *program = g_hash_table_lookup(device->own_code, file);
    if ((!program &&
         (gb_source_text(&source, NULL, NULL, &text) ||
          device->backend->build(device->state,
                                 &(gb_build){&source, text, .options = compiler_options(device)},
                                 &program))) ||
        device->backend->find(device->state, program, name, kernel))
        return gb_failure();
    g_hash_table_insert(device->own_code, (char *)file, program);
    g_hash_table_insert(device->own_code, (char *)name, *kernel);
    return GB_OK;
}

static gb_status allocate_scratch(gb_device *device, gb_build *build) {
    int threads = omp_get_max_threads();
    gb_buffer wanted = {.kind = GB_MEMORY_DEVICE, .bytes = build->source->cpu_scratch_bytes};
    if (gb_require_host_memory("the threads' scratch", (double)wanted.bytes * threads))
        return gb_failure();
    build->scratch = gb_new(threads, sizeof(void *));
    for (int i = 0; i < threads && wanted.bytes; i++) {
        gb_buffer *buffer = NULL;
        if (gb_new_with_garbage(device, wanted, &buffer)) {
            free(build->scratch);
            return gb_failure();
        }
        gb_allocation *made = (gb_allocation *)buffer;
        gb_append_text(made->use, sizeof made->use, "the scratch of thread %d", i);
        made->contents = GB_EXPOSED;
        if (build->source->zeroes_cpu_scratch)
            memset(buffer->handle, 0, wanted.bytes);
        build->scratch[i] = buffer->handle;
    }
    return GB_OK;
}

gb_status gb_program_build(gb_device *device, const gb_source *source, gb_program **program) {
    int64_t start = gb_now();
    g_autofree char *text = NULL;
    if (!device->info.runs_c &&
        ((!source->is_verbatim && require_features(&device->info)) ||
         gb_source_text(source, device->kernel_folder, device->totals.replacements, &text)))
        return gb_failure();
    const gb_backend *backend = device->backend;
    const char *ours = text && !source->is_verbatim ? compiler_options(device) : "";
    g_autofree char *options =
        g_strconcat(ours, *ours && source->options ? " " : "", source->options, NULL);
    gb_build build = {.source = source, .text = text, .options = options};
    build.kernels = device->totals.machine_code;
    if (text)
        gb_note_program(device, &build);
    else if (allocate_scratch(device, &build))
        return gb_failure();
    gb_status status = gb_trace_program(device, &build);
    if (!status)
        status = backend->build(device->state, &build, (void **)program);
    GB_EACH_IN (gb_machine_code, code, build.kernels)
        if (!code->program && !status)
            code->program = *program;
    device->totals.compile_ns += text ? gb_now() - start : 0;
    return status;
}

gb_status gb_kernel_find(gb_device *device, gb_program *program, const char *name,
                         gb_kernel **kernel) {
    int64_t start = gb_now();
    if (device->backend->find(device->state, program, name, (void **)kernel))
        return gb_failure();
    /* A driver may load a kernel's code only now. */
    device->totals.compile_ns += device->info.runs_c ? 0 : gb_now() - start;
    GB_EACH_IN (gb_machine_code, code, device->totals.machine_code)
        if (code->program == program && g_str_equal(code->name, name))
            code->kernel = *kernel;
    gb_trace_kernel(device, *kernel, name);
    return GB_OK;
}
