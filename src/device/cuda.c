/* CUDA through the driver API, in the device's primary context. */
#include <math.h>
#include <stdlib.h>

#include "base/status.h"
#include "device/backend.h"
#include "device/cuda_api.h"
#include "device/cupti.h"
#include "device/foreign.h"
#include "device/nvrtc.h"

/* A CUDA event marks one moment, so a command takes two. With records it takes one that only
 * orders, and costs the GPU nothing. */
typedef struct {
    void *start, *end, *untimed;
    void *last;               /* one of those two */
    gb_cupti_place places[4]; /* before and after the command, and then around its marks */
    bool has_marks, may_be_empty;
} event_pair;

typedef struct {
    void *handle;
    char *entry, *symbol; /* a C++ kernel's name, and the one that the module has for it */
} module;

typedef struct {
    const gb_device_info *info;
    int device, architecture;
    void *context;
    void *streams[GB_QUEUES];
    GPtrArray *modules;      /* module * */
    size_t own_modules;      /* the first of those */
    GPtrArray *graphs;       /* void *: the executable ones */
    GPtrArray *spare_events; /* event_pair *: creating events is too slow for a timed loop */
    void *watch[3];          /* events: its start, the end of our streams, and of all */
    void *blocker, *mark;
    gb_time_source source;
    int64_t first_record, latest_record; /* a start, and the end that was asked for last */
    volatile int *is_held;               /* pinned: the blocker spins on it */
    size_t set_aside; /* of the L2 cache for persisting lines, before the variant opened */
} cuda;

static bool uses_default_stream;

void gb_cuda_use_default_stream(void) {
    uses_default_stream = true;
}

static gb_status cuda_build(void *state, const gb_build *build, void **program) {
    cuda *self = state;
    gb_cubin cubin;
    module *built = gb_new(1, sizeof *built);
    g_ptr_array_add(self->modules, built);
    *program = built;
    gb_status status =
        gb_nvrtc_compile(build, self->architecture, self->info->stack_digest, &cubin);
    if (!status && GB_CU(ModuleLoadData, &built->handle, cubin.code))
        status = gb_fail(gb_failure() == GB_UNSUPPORTED ? GB_UNSUPPORTED : GB_BUILD_FAILED,
                         "%s: %s", build->source->file, gb_error_message());
    built->entry = g_strdup(build->source->entry);
    built->symbol = g_strdup(cubin.symbol);
    gb_cubin_free(&cubin);
    return status;
}

static void unload(module *loaded) {
    if (loaded->handle)
        cu.ModuleUnload(loaded->handle);
    free(loaded->entry);
    free(loaded->symbol);
    free(loaded);
}

static gb_status cuda_find(void *state, void *program, const char *name, void **kernel) {
    const cuda *self = state;
    const module *built = program;
    const char *symbol = g_strcmp0(name, built->entry) == 0 ? built->symbol : name;
    if (GB_CU(ModuleGetFunction, kernel, built->handle, symbol))
        return gb_fail(GB_BUILD_FAILED, "kernel %s: %s", name, gb_error_message());
    /* This only permits more than 48 KiB. What a launch takes still decides its occupancy. */
    int taken = 0;
    cu.FuncGetAttribute(&taken, GB_CUDA_STATIC_SHARED_BYTES, *kernel);
    cu.FuncSetAttribute(*kernel, GB_CUDA_MOST_DYNAMIC_SHARED_BYTES,
                        (int)self->info->most_local_bytes - taken);
    return GB_OK;
}

static gb_status build_blocker(cuda *self) {
    gb_source source = {.file = "blocker.cu"};
    g_autofree char *text = NULL;
    void *program = NULL;
    if (gb_source_text(&source, NULL, NULL, &text) ||
        cuda_build(self, &(gb_build){&source, text, .options = GB_NVRTC_OPTIONS}, &program) ||
        cuda_find(self, program, "spin_while_held", &self->blocker) ||
        cuda_find(self, program, "mark", &self->mark))
        return gb_failure();
    return GB_CU(MemHostAlloc, (void **)&self->is_held, sizeof(int), 0);
}

static gb_status cuda_open(void *state, int index, const gb_device_info *info) {
    (void)index;
    cuda *self = state;
    self->info = info;
    self->modules = g_ptr_array_new();
    self->graphs = g_ptr_array_new();
    self->spare_events = g_ptr_array_new();
    if (gb_cuda_load_with_compiler() || gb_cuda_find(info->uuid, &self->device) ||
        gb_nvrtc_target(info->compute_capability, &self->architecture) ||
        GB_CU(DevicePrimaryCtxRetain, &self->context, self->device) ||
        GB_CU(CtxSetCurrent, self->context))
        return gb_failure();
    for (int i = uses_default_stream; i < GB_QUEUES; i++)
        if (GB_CU(StreamCreate, &self->streams[i], GB_CUDA_STREAM_NON_BLOCKING))
            return gb_failure();
    /* It fails on GPUs before Ampere, which set nothing aside. */
    cu.CtxGetLimit(&self->set_aside, GB_CUDA_PERSISTING_L2_SIZE);
    gb_status status = build_blocker(self);
    self->own_modules = self->modules->len;
    return status;
}

/* A module may have variables, so the next variant loads it again. */
static void cuda_clear(void *state) {
    cuda *self = state;
    while (self->graphs->len)
        cu.GraphExecDestroy(g_ptr_array_steal_index(self->graphs, self->graphs->len - 1));
    while (self->modules->len > self->own_modules)
        unload(g_ptr_array_steal_index(self->modules, self->modules->len - 1));
}

static void cuda_close(void *state) {
    cuda *self = state;
    self->own_modules = 0;
    cuda_clear(self);
    for (size_t i = 0; i < self->spare_events->len; i++) {
        event_pair *pair = self->spare_events->pdata[i];
        cu.EventDestroy(pair->start);
        cu.EventDestroy(pair->end);
        cu.EventDestroy(pair->untimed);
        free(pair);
    }
    for (int i = 0; i < GB_QUEUES; i++)
        if (self->streams[i])
            cu.StreamDestroy(self->streams[i]);
    for (int i = 0; i < 3 && self->watch[i]; i++)
        cu.EventDestroy(self->watch[i]);
    if (self->is_held)
        cu.MemFreeHost((void *)self->is_held);
    if (self->context)
        cu.DevicePrimaryCtxRelease(self->device);
    g_ptr_array_unref(self->spare_events);
    g_ptr_array_unref(self->graphs);
    g_ptr_array_unref(self->modules);
}

static gb_status cuda_allocate(void *state, gb_buffer *buffer) {
    (void)state;
    return buffer->kind == GB_MEMORY_PINNED ? GB_CU(MemHostAlloc, &buffer->host, buffer->bytes, 0)
                                            : GB_CU(MemAlloc, &buffer->handle, buffer->bytes);
}

static void cuda_release(void *state, gb_buffer *buffer) {
    (void)state;
    if (buffer->kind == GB_MEMORY_PINNED)
        cu.MemFreeHost(buffer->host);
    else
        cu.MemFree(buffer->handle);
}

static uint64_t cuda_free_memory(void *state) {
    size_t left = 0, total = 0;
    return cu.MemGetInfo(&left, &total) ? ((cuda *)state)->info->memory_bytes : left;
}

static gb_status launch(void *stream, const gb_submission *command) {
    void *args[GB_MAX_DIRECT_ARGS];
    int count = 0;
    for (const gb_arg *arg = command->args; arg->kind != GB_ARG_END; arg++)
        if (arg->kind != GB_ARG_LOCAL)
            args[count++] =
                arg->kind == GB_ARG_BUFFER ? (void *)&arg->buffer->handle : (void *)&arg->value;
    gb_grid grid[3];
    gb_grid_of(command, grid);
    int error = cu.LaunchKernel(command->kernel, grid[0].groups, grid[1].groups, grid[2].groups,
                                grid[0].group_size, grid[1].group_size, grid[2].group_size,
                                gb_local_bytes(command), stream, args, NULL);
    if (error == GB_CUDA_INVALID_VALUE)
        return gb_fail(GB_UNSUPPORTED,
                       "cuLaunchKernel refuses the block, grid or shared memory, "
                       "which pass a limit of the GPU or the kernel's launch bounds");
    return gb_cuda_check(error, "cuLaunchKernel");
}

static gb_status enqueue(void *stream, const gb_submission *command) {
    if (command->kind == GB_LAUNCH)
        return launch(stream, command);
    if (command->kind == GB_REPLAY)
        return GB_CU(GraphLaunch, command->kernel, stream);
    if (command->kind == GB_CALL)
        return GB_CALLBACK("gb_call", command->function(command->host, stream));
    void *address = (char *)command->buffer->handle + command->offset;
    if (command->kind == GB_UPLOAD)
        return GB_CU(MemcpyHtoDAsync, address, command->host, command->bytes, stream);
    if (command->kind == GB_DOWNLOAD)
        return GB_CU(MemcpyDtoHAsync, command->host, address, command->bytes, stream);
    return GB_CU(MemsetD8Async, address, command->byte, command->bytes, stream);
}

static gb_status capture(void *stream, const gb_submission *launches, size_t count, void **graph) {
    if (GB_CU(StreamBeginCapture, stream, GB_CUDA_CAPTURE_THREAD_LOCAL))
        return gb_failure();
    gb_status status = GB_OK;
    for (size_t i = 0; i < count && !status; i++)
        status = enqueue(stream, &launches[i]);
    int error = cu.StreamEndCapture(stream, graph);
    return status ? status : gb_cuda_check(error, "cuStreamEndCapture");
}

static gb_status cuda_record(void *state, const gb_submission *launches, size_t count,
                             void **recording) {
    cuda *self = state;
    void *graph = NULL;
    bool failed = capture(self->streams[0], launches, count, &graph) ||
                  GB_CU(GraphInstantiateWithFlags, recording, graph, 0);
    if (graph)
        cu.GraphDestroy(graph);
    if (failed)
        return gb_failure();
    g_ptr_array_add(self->graphs, *recording);
    return GB_CU(GraphUpload, *recording, self->streams[0]);
}

static void cuda_forget(void *state, void *event) {
    g_ptr_array_add(((cuda *)state)->spare_events, event);
}

static gb_status stock_event_pair(cuda *self) {
    event_pair *pair = gb_new(1, sizeof *pair);
    if (GB_CU(EventCreate, &pair->start, 0) || GB_CU(EventCreate, &pair->end, 0) ||
        GB_CU(EventCreate, &pair->untimed, GB_CUDA_EVENT_UNTIMED)) {
        free(pair);
        return gb_failure();
    }
    cuda_forget(self, pair);
    return GB_OK;
}

static gb_status enqueue_for_records(const cuda *self, void *stream, const gb_submission *command,
                                     event_pair *pair) {
    static const gb_arg no_args[1];
    const gb_submission mark = {
        .kind = GB_LAUNCH, .kernel = self->mark, .grid = {1, 1}, .args = no_args};
    pair->has_marks = command->kind == GB_CALL && self->source == GB_BY_RECORDS_AND_MARKS;
    pair->may_be_empty =
        command->kind != GB_LAUNCH && command->kind != GB_REPLAY && !command->bytes;
    if (pair->has_marks) {
        pair->places[2] = gb_cupti_here();
        if (enqueue(stream, &mark))
            return gb_failure();
    }
    pair->places[0] = gb_cupti_here();
    if (enqueue(stream, command))
        return gb_failure();
    pair->places[1] = gb_cupti_here();
    if (pair->has_marks) {
        if (enqueue(stream, &mark))
            return gb_failure();
        pair->places[3] = gb_cupti_here();
    }
    return GB_OK;
}

static gb_status cuda_submit(void *state, const gb_submission *command, void **event) {
    cuda *self = state;
    void *stream = self->streams[command->queue];
    if (!event)
        return enqueue(stream, command);
    if (self->spare_events->len == 0 && stock_event_pair(self))
        return gb_failure();
    event_pair *pair = self->spare_events->pdata[self->spare_events->len - 1];
    bool by_events = self->source == GB_BY_EVENTS;
    pair->last = by_events ? pair->end : pair->untimed;
    if ((by_events ? GB_CU(EventRecord, pair->start, stream) || enqueue(stream, command)
                   : enqueue_for_records(self, stream, command, pair) != GB_OK) ||
        GB_CU(EventRecord, pair->last, stream))
        return gb_failure();
    g_ptr_array_remove_index(self->spare_events, self->spare_events->len - 1);
    *event = pair;
    return GB_OK;
}

static gb_status cuda_queue_wait(void *state, int queue, void *event) {
    return GB_CU(StreamWaitEvent, ((cuda *)state)->streams[queue], ((event_pair *)event)->last, 0);
}

static gb_status cuda_host_wait(void *state, void *event) {
    (void)state;
    return GB_CU(EventSynchronize, ((event_pair *)event)->last);
}

static gb_status cuda_finish(void *state) {
    (void)state;
    return gb_cuda_check(cu.CtxSynchronize(), "cuCtxSynchronize");
}

static gb_status elapsed(void *from, void *to, int64_t *nanoseconds) {
    float milliseconds = 0;
    int error = cu.EventElapsedTime(&milliseconds, from, to);
    *nanoseconds = llround(milliseconds * 1e6);
    return gb_cuda_check(error, "cuEventElapsedTime");
}

static bool find_record(const event_pair *pair, gb_interval *interval) {
    const gb_cupti_place *places = pair->places;
    if (!pair->has_marks)
        return gb_cupti_interval(places[0], places[1], interval);
    gb_interval before = {0}, after = {0};
    bool has_both = gb_cupti_interval(places[2], places[0], &before) &&
                    gb_cupti_interval(places[1], places[3], &after);
    *interval = (gb_interval){before.end, after.start};
    return has_both;
}

/* A command without a record follows the one before. If it should have had one it gets no length,
 * and is not believed. */
static gb_interval recorded_interval(cuda *self, const event_pair *pair) {
    gb_interval found = {0};
    if (!find_record(pair, &found))
        return (gb_interval){self->latest_record, self->latest_record + pair->may_be_empty};
    self->first_record = self->first_record ? self->first_record : found.start;
    self->latest_record = found.end - self->first_record;
    return (gb_interval){found.start - self->first_record, self->latest_record};
}

static gb_status cuda_time_by(void *state, gb_time_source source) {
    cuda *self = state;
    self->first_record = self->latest_record = 0;
    gb_status status = source || self->source ? gb_cupti_record(source != GB_BY_EVENTS) : GB_OK;
    self->source = source;
    return status;
}

static gb_status cuda_interval(void *state, void *origin, void *event, gb_interval *interval) {
    const event_pair *first = origin, *pair = event;
    if (pair->last == pair->untimed) {
        *interval = recorded_interval(state, pair);
        return GB_OK;
    }
    /* The duration is asked for apart: a float that holds a late start has no digits for it. */
    int64_t duration = 0;
    if (elapsed(first->start, pair->start, &interval->start) ||
        elapsed(pair->start, pair->end, &duration))
        return gb_failure();
    interval->end = interval->start + duration;
    return GB_OK;
}

static gb_status cuda_hold(void *state, bool held) {
    cuda *self = state;
    *self->is_held = held;
    /* With unified addressing, a kernel takes pinned memory by its host address. */
    const gb_arg args[] = {gb_arg_i64((intptr_t)self->is_held), {0}};
    gb_submission spin = {.kernel = self->blocker, .grid = {1, 1}, .args = args};
    return held ? launch(self->streams[0], &spin) : GB_OK;
}

static bool cuda_can_watch(void) {
    return cu.CtxRecordEvent && cu.CtxWaitEvent;
}

static gb_status cuda_start_watch(void *state) {
    cuda *self = state;
    for (int i = 0; i < 3; i++)
        if (!self->watch[i] && GB_CU(EventCreate, &self->watch[i], 0))
            return gb_failure();
    if (GB_CU(EventRecord, self->watch[0], self->streams[0]))
        return gb_failure();
    return GB_CU(CtxWaitEvent, self->context, self->watch[0]);
}

static gb_status cuda_end_watch(void *state, gb_watch *seen) {
    cuda *self = state;
    void *ours = self->watch[1], *all = self->watch[2];
    seen->has_started = cu.EventQuery(self->watch[0]) == 0;
    for (int i = 1; i < GB_QUEUES; i++)
        if (GB_CU(EventRecord, ours, self->streams[i]) ||
            GB_CU(StreamWaitEvent, self->streams[0], ours, 0))
            return gb_failure();
    if (GB_CU(EventRecord, ours, self->streams[0]) || GB_CU(CtxRecordEvent, self->context, all) ||
        cuda_hold(self, false) || GB_CU(EventSynchronize, all) || cuda_finish(self))
        return gb_failure();
    return elapsed(ours, all, &seen->stray_ns);
}

/* A launcher may refuse to be captured, which says nothing against it. */
static bool cuda_call_in_vain(void *state, const gb_submission *call) {
    void *stream = ((cuda *)state)->streams[call->queue], *graph = NULL;
    if (stream == GB_CUDA_DEFAULT_STREAM || cu.StreamBeginCapture(stream, GB_CUDA_CAPTURE_RELAXED))
        return false;
    gb_status status = call->function(call->host, stream);
    int error = cu.StreamEndCapture(stream, &graph);
    if (graph)
        cu.GraphDestroy(graph);
    return !status && error == GB_CUDA_CAPTURE_UNJOINED;
}

static gb_status cuda_unpin(void *state, bool *is_pinning) {
    cuda *self = state;
    size_t set_aside = 0;
    *is_pinning = false;
    if (self->info->compute_capability < 80 ||
        cu.CtxGetLimit(&set_aside, GB_CUDA_PERSISTING_L2_SIZE))
        return GB_OK;
    *is_pinning = set_aside > self->set_aside;
    for (int i = 0; i < GB_QUEUES; i++) {
        gb_cuda_window window = {0};
        if (!cu.StreamGetAttribute(self->streams[i], GB_CUDA_ACCESS_POLICY_WINDOW, &window))
            *is_pinning |= window.bytes && window.on_hit == GB_CUDA_PERSISTING;
    }
    return set_aside ? gb_cuda_check(cu.CtxResetPersistingL2Cache(), "cuCtxResetPersistingL2Cache")
                     : GB_OK;
}

const gb_backend gb_cuda_backend = {
    .name = "cuda",
    .compiler_options = GB_NVRTC_OPTIONS,
    .page_bytes = 2 << 20,
    .state_size = sizeof(cuda),
    .list = gb_cuda_list,
    .open = cuda_open,
    .close = cuda_close,
    .clear = cuda_clear,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .free_memory = cuda_free_memory,
    .build = cuda_build,
    .find = cuda_find,
    .record = cuda_record,
    .submit = cuda_submit,
    .queue_wait = cuda_queue_wait,
    .host_wait = cuda_host_wait,
    .finish = cuda_finish,
    .interval = cuda_interval,
    .forget = cuda_forget,
    .time_by = cuda_time_by,
    .hold = cuda_hold,
    .can_watch = cuda_can_watch,
    .start_watch = cuda_start_watch,
    .end_watch = cuda_end_watch,
    .call_in_vain = cuda_call_in_vain,
    .unpin = cuda_unpin,
};
