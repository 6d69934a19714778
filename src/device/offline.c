#include "device/offline.h"

#include <stdlib.h>
#include <string.h>

#include "device/cuda_api.h"
#include "device/libraries.h"
#include "device/machine_code.h"
#include "device/nvrtc.h"

gb_status gb_read_architecture(const char *name, int *architecture) {
    char *end = NULL;
    *architecture = g_str_has_prefix(name, "sm_") ? (int)strtol(name + 3, &end, 10) : 0;
    if (end && gb_find_architecture(*architecture) && (!*end || g_str_equal(name, "sm_90a")))
        return GB_OK;
    return gb_fail(GB_BAD_INPUT,
                   "unknown architecture \"%s\": name a GPU's, such as sm_75, sm_80, "
                   "sm_86, sm_89, sm_90, sm_100 or sm_120",
                   name);
}

/* No driver limits the version. */
static gb_status load_compiler(int architecture, int *target) {
    if (gb_nvrtc_load(GB_NEWEST_CUDA) || gb_nvrtc_target(architecture, target))
        return gb_fail(GB_FAILED, "%s", gb_error_message());
    return GB_OK;
}

gb_status gb_describe_offline(int architecture, gb_device_info *info) {
    const gb_architecture *limits = gb_find_architecture(architecture);
    int target = 0;
    if (load_compiler(architecture, &target))
        return gb_failure();
    *info = (gb_device_info){.backend = "cuda",
                             .vendor = "NVIDIA",
                             .has_f64 = true,
                             .has_atomics64 = true,
                             .keeps_subnormals = true,
                             .compute_units = limits->multiprocessors,
                             .max_group_size = 1024,
                             .compute_capability = architecture,
                             .memory_bytes = 80ULL << 30,
                             .max_allocation_bytes = 80ULL << 30,
                             .local_memory_bytes = 48 << 10,
                             .most_local_bytes = (limits->shared_kib - (architecture >= 80)) << 10,
                             .cache_bytes = (uint64_t)limits->cache_mib << 20};
    gb_append_text(info->id, sizeof info->id, "cuda:sm_%d", architecture);
    gb_append_text(info->name, sizeof info->name, "sm_%d", architecture);
    gb_append_text(info->compiler, sizeof info->compiler, "NVRTC %s", gb_nvrtc_version().text);
    return GB_OK;
}

typedef struct {
    int target;
    gb_digest stack;
    GPtrArray *programs; /* each a GArray of gb_machine_code */
} offline;

static gb_status offline_open(void *state, int index, const gb_device_info *info) {
    (void)index;
    offline *self = state;
    self->programs = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    if (!*info->stack_digest) {
        gb_status status = load_compiler(info->compute_capability, &self->target);
        self->stack = gb_stack_digest();
        return status;
    }
    /* In the place of a real device it fills that one's cache, so it needs that one's compiler. */
    gb_copy_text(self->stack.hex, sizeof self->stack.hex, info->stack_digest);
    return gb_cuda_load_compiler() ? gb_failure()
                                   : gb_nvrtc_target(info->compute_capability, &self->target);
}

static void offline_clear(void *state) {
    g_ptr_array_set_size(((offline *)state)->programs, 0);
}

static void offline_close(void *state) {
    g_ptr_array_unref(((offline *)state)->programs);
}

/* The host never looks into a device's own memory, so that needs only an address. */
static gb_status offline_allocate(void *state, gb_buffer *buffer) {
    (void)state;
    buffer->handle = calloc(buffer->kind == GB_MEMORY_PINNED ? buffer->bytes + 1 : 1, 1);
    if (buffer->kind == GB_MEMORY_PINNED)
        buffer->host = buffer->handle;
    return buffer->handle ? GB_OK : gb_fail(GB_UNSUPPORTED, "the host has no memory left");
}

static void offline_release(void *state, gb_buffer *buffer) {
    (void)state;
    free(buffer->handle);
}

static uint64_t offline_free_memory(void *state) {
    (void)state;
    return 80ULL << 30;
}

static gb_status offline_build(void *state, const gb_build *build, void **program) {
    offline *self = state;
    gb_build own = *build;
    gb_cubin cubin;
    *program = own.kernels = GB_ARRAY_OF(gb_machine_code);
    g_ptr_array_add(self->programs, own.kernels);
    gb_status status = gb_nvrtc_compile(&own, self->target, self->stack.hex, &cubin);
    gb_cubin_free(&cubin);
    if (build->kernels)
        g_array_append_vals(build->kernels, own.kernels->data, own.kernels->len);
    return status;
}

static gb_status offline_find(void *state, void *program, const char *name, void **kernel) {
    (void)state;
    GB_EACH_IN (gb_machine_code, code, (GArray *)program) {
        *kernel = code;
        if (g_str_equal(code->name, name))
            return GB_OK;
    }
    return gb_fail(GB_BUILD_FAILED, "the machine code has no kernel %s", name);
}

static gb_status offline_submit(void *state, const gb_submission *command, void **event) {
    if (command->kind == GB_DOWNLOAD)
        memset(command->host, 0, command->bytes);
    if (event)
        *event = state;
    return GB_OK;
}

static gb_status offline_interval(void *state, void *origin, void *event, gb_interval *interval) {
    (void)state, (void)origin, (void)event;
    *interval = (gb_interval){0};
    return GB_OK;
}

static void offline_forget(void *state, void *event) {
    (void)state, (void)event;
}

const gb_backend gb_offline_backend = {
    .name = "cuda",
    .compiler_options = GB_NVRTC_OPTIONS,
    .state_size = sizeof(offline),
    .open = offline_open,
    .close = offline_close,
    .clear = offline_clear,
    .allocate = offline_allocate,
    .release = offline_release,
    .free_memory = offline_free_memory,
    .build = offline_build,
    .find = offline_find,
    .submit = offline_submit,
    .interval = offline_interval,
    .forget = offline_forget,
};
