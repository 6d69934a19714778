/* The host's cores. Commands run at once, so queues are always in order and always idle. */
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/host.h"
#include "base/status.h"
#include "base/text.h"
#include "device/backend.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

typedef struct {
    GPtrArray *allocations; /* programs, kernels and tables of scratch */
} cpu;

typedef struct {
    gb_source source;
    void **scratch;
} cpu_program;

typedef struct {
    const cpu_program *program;
    void (*run)(const gb_cpu_call *call);
} cpu_kernel;

static gb_isa widest_isa(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return GB_ISA_PLAIN;
    bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    return has_avx512 ? GB_ISA_AVX512 : GB_ISA_AVX2;
#else
    return GB_ISA_PLAIN;
#endif
}

static gb_device_info *add_host(GArray *devices) {
    gb_device_info *info = gb_append(devices, NULL);
    *info = (gb_device_info){
        .is_cpu = true,
        .runs_c = true,
        .has_f64 = true,
        .has_atomics64 = true,
        .keeps_subnormals = true,
        .compute_units = omp_get_max_threads(),
        .max_group_size = 1,
        .memory_bytes = gb_host_memory(),
        .max_allocation_bytes = INT64_MAX,
        .cache_bytes = gb_host_cache_bytes(),
    };
    gb_copy_text(info->name, sizeof info->name, gb_host_processor().name);
    gb_copy_text(info->vendor, sizeof info->vendor, gb_host_processor().vendor);
    gb_copy_text(info->compiler, sizeof info->compiler, GB_COMPILER);
    return info;
}

static gb_status reference_list(GArray *devices) {
    gb_device_info *info = add_host(devices);
    gb_copy_text(info->driver, sizeof info->driver, "plain C, OpenMP");
    return GB_OK;
}

static gb_status cpu_list(GArray *devices) {
    static const char *const names[] = {"plain", "avx2", "avx512"};
    int cap = 0;
    if (GB_CHOOSE("GPUBENCH_CPU_ISA", gb_variable_or("GPUBENCH_CPU_ISA", "avx512"), names, &cap))
        return gb_failure();
    gb_device_info *info = add_host(devices);
    info->isa = MIN(widest_isa(), (gb_isa)cap);
    gb_append_text(info->driver, sizeof info->driver, "%s, OpenMP", names[info->isa]);
    return GB_OK;
}

static gb_status cpu_open(void *state, int index, const gb_device_info *info) {
    (void)index, (void)info;
    ((cpu *)state)->allocations = gb_new_memory();
    return GB_OK;
}

static void cpu_close(void *state) {
    g_ptr_array_unref(((cpu *)state)->allocations);
}

static void cpu_clear(void *state) {
    g_ptr_array_set_size(((cpu *)state)->allocations, 0);
}

static void *keep(void *state, void *memory) {
    return gb_keep(((cpu *)state)->allocations, memory);
}

static gb_status cpu_allocate(void *state, gb_buffer *buffer) {
    (void)state;
    buffer->handle = buffer->host;
    if (buffer->kind != GB_MEMORY_WRAPPED &&
        posix_memalign(&buffer->handle, CACHE_LINE, buffer->bytes))
        return gb_fail(GB_UNSUPPORTED, "the host has no memory left");
    /* As NumPy does. In a virtual machine, small pages cost a stream a sixth of its speed. */
    size_t skipped = -(uintptr_t)buffer->handle % HUGE_PAGE;
    if (buffer->kind == GB_MEMORY_DEVICE && buffer->bytes >= 2 * (size_t)HUGE_PAGE)
        madvise((char *)buffer->handle + skipped, buffer->bytes - skipped, MADV_HUGEPAGE);
    return GB_OK;
}

static void cpu_release(void *state, gb_buffer *buffer) {
    (void)state;
    if (buffer->kind != GB_MEMORY_WRAPPED)
        free(buffer->handle);
}

static gb_status cpu_build(void *state, const gb_build *build, void **program) {
    cpu_program *built = keep(state, gb_new(1, sizeof *built));
    *built = (cpu_program){*build->source, keep(state, build->scratch)};
    if (!build->source->cpu_kernels)
        return gb_fail(GB_UNSUPPORTED, "this variant has no kernels for the cpu");
    *program = built;
    return GB_OK;
}

static gb_status cpu_find(void *state, void *program, const char *name, void **kernel) {
    const cpu_program *built = program;
    for (const gb_cpu_kernel *entry = built->source.cpu_kernels; entry->name; entry++) {
        if (strcmp(entry->name, name) == 0) {
            cpu_kernel *found = keep(state, gb_new(1, sizeof *found));
            *found = (cpu_kernel){.program = built, .run = entry->run};
            *kernel = found;
            return GB_OK;
        }
    }
    return gb_fail(GB_BUILD_FAILED, "there is no cpu kernel %s", name);
}

static void launch(const gb_submission *command) {
    const cpu_kernel *kernel = command->kernel;
    const cpu_program *program = kernel->program;
    gb_cpu_arg args[GB_MAX_DIRECT_ARGS];
    for (int i = 0; command->args[i].kind != GB_ARG_END; i++) {
        args[i] = command->args[i].value;
        if (command->args[i].kind == GB_ARG_BUFFER)
            args[i].pointer = command->args[i].buffer->handle;
    }
    gb_grid grid[3];
    gb_grid_of(command, grid);
    int64_t groups = grid[0].groups * grid[1].groups * grid[2].groups;
    gb_cpu_call call = {.args = args,
                        .constants = program->source.cpu_constants,
                        .scratch = program->scratch[0],
                        .groups = groups};
    /* A lone group may start threads of its own, as the reference does. */
    if (call.groups == 1) {
        kernel->run(&call);
        return;
    }
#pragma omp parallel for schedule(dynamic) firstprivate(call)
    for (int64_t group = 0; group < groups; group++) {
        call.group = group;
        call.scratch = program->scratch[omp_get_thread_num()];
        kernel->run(&call);
    }
}

static char *address_of(const gb_submission *command) {
    return (char *)command->buffer->handle + command->offset;
}

static gb_status cpu_submit(void *state, const gb_submission *command, void **event) {
    (void)state;
    int64_t start = gb_now();
    if (command->kind == GB_LAUNCH)
        launch(command);
    else if (command->kind == GB_UPLOAD)
        memcpy(address_of(command), command->host, command->bytes);
    else if (command->kind == GB_DOWNLOAD)
        memcpy(command->host, address_of(command), command->bytes);
    else if (command->kind == GB_FILL)
        memset(address_of(command), command->byte, command->bytes);
    else if (GB_CALLBACK("gb_call", command->function(command->host, NULL)))
        return gb_failure();
    gb_interval interval = {start, gb_now()};
    if (event)
        *event = memcpy(gb_new(1, sizeof interval), &interval, sizeof interval);
    return GB_OK;
}

static gb_status cpu_interval(void *state, void *origin, void *event, gb_interval *interval) {
    (void)state;
    const gb_interval *first = origin, *timed = event;
    *interval = (gb_interval){timed->start - first->start, timed->end - first->start};
    return GB_OK;
}

static void cpu_forget(void *state, void *event) {
    (void)state;
    free(event);
}

#define HOST_FUNCTIONS                                                                             \
    .state_size = sizeof(cpu), .open = cpu_open, .close = cpu_close, .clear = cpu_clear,           \
    .allocate = cpu_allocate, .release = cpu_release, .build = cpu_build, .find = cpu_find,        \
    .submit = cpu_submit, .interval = cpu_interval, .forget = cpu_forget

const gb_backend gb_cpu_backend = {.name = "cpu", .list = cpu_list, HOST_FUNCTIONS};

/* The plain implementation runs here as one kernel, and so is timed like any other. */
const gb_backend gb_reference_backend = {
    .name = "reference", .list = reference_list, HOST_FUNCTIONS};
