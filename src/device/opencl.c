/* OpenCL 1.2: one context, and in-order queues with profiling. */
#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "base/text.h"
#include "device/backend.h"
#include "device/libraries.h"
#include "device/opencl_api.h"
#include "device/sensors.h"

#define COMPILER_OPTIONS "-cl-std=CL1.2"

typedef struct {
    const gb_device_info *info;
    int cache_hold;
    char *cache_trouble;
    cl_device_id device;
    cl_context context;
    cl_command_queue queues[GB_QUEUES];
    GHashTable *programs; /* by their text and options */
    GPtrArray *kernels;
    cl_kernel fill;
    cl_event blocker;
    int64_t local_bytes;
    struct {
        cl_kernel kernel;
        cl_event event;
        bool holds[GB_QUEUES];
        int64_t since, commands; /* of the hold that is on, if there is an event */
        int64_t needed;          /* by the one before */
    } delay;
} opencl;

/* Why the folder cannot be written, or NULL. Only PoCL minds, and it gives no reason. */
static char *choose_cache(const char *name) {
    return gb_choose_driver_cache(name) ? g_strdup_printf("%s", gb_error_message()) : NULL;
}

/* A run lists devices once, so that is when the cache is read through. */
static gb_status opencl_list(GArray *devices) {
    g_autofree char *trouble = choose_cache("listing");
    gb_status status = gb_opencl_list(devices);
    if (!status)
        gb_mend_driver_cache(gb_stack_digest().hex);
    else if (trouble)
        gb_fail(status, "%s; PoCL has none without a cache (set GPUBENCH_CACHE): %s",
                gb_error_message(), trouble);
    return status;
}

static void release_program(void *program) {
    cl.ReleaseProgram(program);
}

static gb_status opencl_open(void *state, int index, const gb_device_info *info) {
    opencl *self = state;
    self->programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release_program);
    self->kernels = g_ptr_array_new();
    self->info = info;
    self->cache_trouble = choose_cache(info->stack_digest);
    self->cache_hold = gb_enter_driver_cache(info->stack_digest);
    if (gb_opencl_find(index, info, &self->device))
        return gb_failure();
    cl_int error = CL_SUCCESS;
    self->context = cl.CreateContext(NULL, 1, &self->device, NULL, NULL, &error);
    if (gb_opencl_check(error, "clCreateContext"))
        return gb_failure();
    for (int i = 0; i < GB_QUEUES && !error; i++)
        self->queues[i] =
            cl.CreateCommandQueue(self->context, self->device, CL_QUEUE_PROFILING_ENABLE, &error);
    return gb_opencl_check(error, "clCreateCommandQueue");
}

static void opencl_clear(void *state) {
    enum { MOST_KEPT_PROGRAMS = 64 };
    opencl *self = state;
    while (self->kernels->len)
        cl.ReleaseKernel(g_ptr_array_steal_index(self->kernels, self->kernels->len - 1));
    if (g_hash_table_size(self->programs) > MOST_KEPT_PROGRAMS)
        g_hash_table_remove_all(self->programs);
}

static void opencl_close(void *state) {
    opencl *self = state;
    if (self->fill)
        cl.ReleaseKernel(self->fill);
    if (self->delay.kernel)
        cl.ReleaseKernel(self->delay.kernel);
    opencl_clear(self);
    g_hash_table_unref(self->programs);
    for (int i = 0; i < GB_QUEUES && self->queues[i]; i++)
        cl.ReleaseCommandQueue(self->queues[i]);
    if (self->context)
        cl.ReleaseContext(self->context);
    gb_leave_driver_cache(self->info->stack_digest, self->cache_hold);
    free(self->cache_trouble);
    g_ptr_array_unref(self->kernels);
}

static gb_status opencl_allocate(void *state, gb_buffer *buffer) {
    static const cl_mem_flags flags[] = {
        [GB_MEMORY_DEVICE] = CL_MEM_READ_WRITE,
        [GB_MEMORY_WRAPPED] = CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR,
        [GB_MEMORY_PINNED] = CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
    };
    opencl *self = state;
    cl_int error = CL_SUCCESS;
    buffer->handle =
        cl.CreateBuffer(self->context, flags[buffer->kind], buffer->bytes, buffer->host, &error);
    if (error || buffer->kind != GB_MEMORY_PINNED)
        return gb_opencl_check(error, "clCreateBuffer");
    buffer->host =
        cl.EnqueueMapBuffer(self->queues[0], buffer->handle, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                            buffer->bytes, 0, NULL, NULL, &error);
    if (error)
        cl.ReleaseMemObject(buffer->handle);
    return gb_opencl_check(error, "clEnqueueMapBuffer");
}

static void opencl_release(void *state, gb_buffer *buffer) {
    opencl *self = state;
    if (buffer->kind == GB_MEMORY_PINNED) {
        cl.EnqueueUnmapMemObject(self->queues[0], buffer->handle, buffer->host, 0, NULL, NULL);
        cl.Finish(self->queues[0]);
    }
    cl.ReleaseMemObject(buffer->handle);
}

/* Each maker has its own way to ask. */
static uint64_t opencl_free_memory(void *state) {
    const opencl *self = state;
    const gb_device_info *info = self->info;
    return strstr(info->vendor, "NVIDIA") ? gb_nvidia_free_memory(info->uuid, info->memory_bytes)
                                          : gb_opencl_free_memory(self->device, info->memory_bytes);
}

static gb_status opencl_slice(void *state, const gb_buffer *whole, size_t offset, gb_buffer *part) {
    (void)state;
    cl_int error = CL_SUCCESS;
    part->handle = cl.CreateSubBuffer(whole->handle, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                      &(cl_buffer_region){offset, part->bytes}, &error);
    return gb_opencl_check(error, "clCreateSubBuffer");
}

static const char *opencl_options(void *state) {
    return gb_opencl_rounds_division(((opencl *)state)->device) ? COMPILER_OPTIONS
               " -cl-fp32-correctly-rounded-divide-sqrt"
                                                                : COMPILER_OPTIONS;
}

static gb_status fail_with_log(const opencl *self, cl_program built, const gb_build *build) {
    size_t size = 0;
    cl.GetProgramBuildInfo(built, self->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    g_autofree char *log = gb_new(size + 1, 1);
    cl.GetProgramBuildInfo(built, self->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    gb_fail(GB_BUILD_FAILED, "%s does not compile:\n%s", build->source->file, log);
    if (self->cache_trouble)
        gb_fail(GB_BUILD_FAILED,
                "PoCL compiles nothing without a cache (set GPUBENCH_CACHE): %s; %s",
                self->cache_trouble, gb_error_message());
    return GB_BUILD_FAILED;
}

static gb_status opencl_build(void *state, const gb_build *build, void **program) {
    opencl *self = state;
    cl_int error = CL_SUCCESS;
    const char *text = build->text;
    /* Nobody reads the log of a build that works, yet drivers count its warnings on stderr. */
    g_autofree char *options =
        g_strconcat(build->options, build->source->is_verbatim ? " -cl-kernel-arg-info" : "",
                    strstr(build->options, "-Werror") ? "" : " -w", NULL);
    /* A later version of the language has variables, in which a case could leave something. */
    bool may_have_state = g_strrstr(options, "-cl-std=") != options;
    g_autofree char *key =
        g_strdup_printf("%s %s %u", gb_digest_bytes(text, strlen(text)).hex, options,
                        may_have_state ? g_hash_table_size(self->programs) : 0);
    *program = g_hash_table_lookup(self->programs, key);
    if (*program)
        return GB_OK;
    cl_program built = cl.CreateProgramWithSource(self->context, 1, &text, NULL, &error);
    if (gb_opencl_check(error, "clCreateProgramWithSource"))
        return gb_failure();
    /* Drivers know only double quotes. */
    error = cl.BuildProgram(built, 1, &self->device, g_strdelimit(options, "'", '"'), NULL, NULL);
    if (!error) {
        g_hash_table_insert(self->programs, g_steal_pointer(&key), *program = built);
        return GB_OK;
    }
    gb_status status = error == CL_BUILD_PROGRAM_FAILURE || error == CL_INVALID_BUILD_OPTIONS
                           ? fail_with_log(self, built, build)
                           : gb_opencl_check(error, "clBuildProgram");
    cl.ReleaseProgram(built);
    return status;
}

static gb_status opencl_find(void *state, void *program, const char *name, void **kernel) {
    cl_int error = CL_SUCCESS;
    cl_kernel found = cl.CreateKernel(program, name, &error);
    if (gb_opencl_check(error, "clCreateKernel"))
        return gb_fail(GB_BUILD_FAILED, "kernel %s: %s", name, gb_error_message());
    g_ptr_array_add(((opencl *)state)->kernels, found);
    *kernel = found;
    return GB_OK;
}

static bool opencl_parameters(void *kernel, GArray *parameters) {
    for (cl_uint i = 0; i <= GB_MAX_DIRECT_ARGS; i++) {
        cl_kernel_arg_address_qualifier space = 0;
        cl_int error = cl.GetKernelArgInfo(kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space,
                                           &space, NULL);
        if (error)
            return error == CL_INVALID_ARG_INDEX;
        gb_parameter *found = gb_append(parameters, NULL);
        found->passing = space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? GB_BY_VALUE
                         : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? GB_LOCAL_POINTER
                                                                : GB_GLOBAL_POINTER;
        cl.GetKernelArgInfo(kernel, i, CL_KERNEL_ARG_NAME, sizeof found->name, found->name, NULL);
        cl.GetKernelArgInfo(kernel, i, CL_KERNEL_ARG_TYPE_NAME, sizeof found->type, found->type,
                            NULL);
        found->type[strcspn(found->type, "*")] = '\0';
    }
    return true;
}

/* Asked only after a refusal: NVIDIA's driver runs larger groups than it owns up to. */
static gb_status explain_refusal(cl_int error, cl_kernel kernel, size_t group_size) {
    size_t most = 0;
    if (error == CL_INVALID_WORK_GROUP_SIZE &&
        !cl.GetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most,
                                   NULL) &&
        most < group_size)
        return gb_fail(GB_UNSUPPORTED, "needs groups of %zu, and this kernel fits only %zu",
                       group_size, most);
    return gb_opencl_check(error, "clEnqueueNDRangeKernel");
}

static gb_status set_argument(cl_kernel kernel, cl_uint place, const gb_arg *arg) {
    static const size_t sizes[] = {[GB_ARG_I64] = 8, [GB_ARG_F64] = 8, [GB_ARG_I32] = 4,
                                   [GB_ARG_F32] = 4, [GB_ARG_I16] = 2, [GB_ARG_I8] = 1};
    cl_int error = arg->kind == GB_ARG_BUFFER
                       ? cl.SetKernelArg(kernel, place, sizeof(cl_mem), &arg->buffer->handle)
                   : arg->kind == GB_ARG_LOCAL
                       ? cl.SetKernelArg(kernel, place, MAX(arg->value.integer, 1), NULL)
                       : cl.SetKernelArg(kernel, place, sizes[arg->kind], &arg->value);
    return gb_opencl_check(error, "clSetKernelArg")
               ? gb_fail(gb_failure(), "argument %u does not fit the kernel's parameter: %s", place,
                         gb_error_message())
               : GB_OK;
}

static gb_status launch(cl_command_queue queue, const gb_submission *command, cl_event *event) {
    for (cl_uint i = 0; command->args[i].kind != GB_ARG_END; i++)
        if (set_argument(command->kernel, i, &command->args[i]))
            return gb_failure();
    gb_grid grid[3];
    size_t sides[3], items[3];
    int dimensions = gb_grid_of(command, grid);
    for (int i = 0; i < 3; i++) {
        sides[i] = grid[i].group_size;
        items[i] = sides[i] * grid[i].groups;
    }
    cl_int error = cl.EnqueueNDRangeKernel(queue, command->kernel, dimensions, NULL, items, sides,
                                           0, NULL, event);
    return error ? explain_refusal(error, command->kernel, sides[0] * sides[1] * sides[2]) : GB_OK;
}

/* From the file of its name, unless it has been found. It lives until close. */
static gb_status find_own_kernel(opencl *self, const char *name, cl_kernel *kernel) {
    if (*kernel)
        return GB_OK;
    g_autofree char *file = g_strdup_printf("%s.cl", name), *text = NULL;
    gb_source source = {.file = file};
    void *program = NULL;
    if (gb_source_text(&source, NULL, NULL, &text) ||
        opencl_build(self, &(gb_build){.source = &source, .text = text, .options = ""}, &program))
        return gb_failure();
    cl_int error = CL_SUCCESS;
    *kernel = cl.CreateKernel(program, name, &error);
    return gb_opencl_check(error, "clCreateKernel");
}

static gb_status fill_by_kernel(opencl *self, const gb_submission *fill, cl_event *event) {
    if (find_own_kernel(self, "fill", &self->fill))
        return gb_failure();
    const gb_arg args[] = {gb_arg_buffer(fill->buffer),
                           gb_arg_i64((int64_t)fill->offset),
                           gb_arg_i64((int64_t)(fill->offset + fill->bytes)),
                           gb_arg_i64(fill->byte),
                           {0}};
    gb_grid grid = {(int64_t)8 * self->info->compute_units, 256};
    return launch(self->queues[fill->queue],
                  &(gb_submission){.kernel = self->fill, .grid = grid, .args = args}, event);
}

static gb_status enqueue(opencl *self, const gb_submission *command, cl_event *event) {
    enum { SAFE_FILL_END = 2047 << 20 }; /* a slice may start a guard zone into its buffer */
    cl_command_queue queue = self->queues[command->queue];
    if (command->kind == GB_LAUNCH)
        return launch(queue, command, event);
    if (command->kind == GB_CALL)
        return gb_fail(GB_UNSUPPORTED, "OpenCL cannot time another library's commands");
    if (command->bytes == 0) /* which OpenCL 1.2 refuses */
        return GB_CL(EnqueueBarrierWithWaitList, queue, 0, NULL, event);
    cl_mem memory = command->buffer->handle;
    if (command->kind == GB_UPLOAD)
        return GB_CL(EnqueueWriteBuffer, queue, memory, CL_FALSE, command->offset, command->bytes,
                     command->host, 0, NULL, event);
    if (command->kind == GB_DOWNLOAD)
        return GB_CL(EnqueueReadBuffer, queue, memory, CL_FALSE, command->offset, command->bytes,
                     command->host, 0, NULL, event);
    if (self->info->compute_capability && command->offset + command->bytes > SAFE_FILL_END)
        return fill_by_kernel(self, command, event);
    return GB_CL(EnqueueFillBuffer, queue, memory, &command->byte, 1, command->offset,
                 command->bytes, 0, NULL, event);
}

static gb_status opencl_queue_wait(void *state, int queue, void *event) {
    cl_event awaited = event;
    return GB_CL(EnqueueBarrierWithWaitList, ((opencl *)state)->queues[queue], 1, &awaited, NULL);
}

static void count_local_bytes(opencl *self, const gb_submission *launch) {
    cl_ulong bytes = 0;
    cl.GetKernelWorkGroupInfo(launch->kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes, &bytes,
                              NULL);
    self->local_bytes += (int64_t)bytes;
}

static int64_t opencl_local_bytes(void *state) {
    const opencl *self = state;
    return self->local_bytes;
}

static gb_status opencl_submit(void *state, const gb_submission *command, void **event) {
    opencl *self = state;
    cl_command_queue queue = self->queues[command->queue];
    self->delay.commands++;
    /* A queue that ran ahead would put the rest of the delay into the span. */
    if (self->delay.event && !self->delay.holds[command->queue] &&
        opencl_queue_wait(self, command->queue, self->delay.event))
        return gb_failure();
    self->delay.holds[command->queue] = true;
    if (enqueue(self, command, (cl_event *)event))
        return gb_failure();
    if (command->kind == GB_LAUNCH && self->info->is_cpu &&
        strcmp(self->info->platform, "PoCL") == 0)
        count_local_bytes(self, command);
    /* Another queue may wait for this event, which needs a flush. A held queue gets its flush from
     * the finish, since Oclgrind's would wait for the blocker. */
    return self->blocker || !event ? GB_OK : GB_CL(Flush, queue);
}

static gb_status opencl_host_wait(void *state, void *event) {
    (void)state;
    cl_event awaited = event;
    return GB_CL(WaitForEvents, 1, &awaited);
}

static gb_status opencl_finish(void *state) {
    const opencl *self = state;
    cl_int error = CL_SUCCESS;
    for (int i = 0; i < GB_QUEUES && !error; i++)
        error = cl.Flush(self->queues[i]);
    /* Mesa 22's waits only for commands that have not been flushed. */
    for (int i = 0; i < GB_QUEUES && !error && strcmp(self->info->platform, "rusticl") == 0; i++)
        error = cl.EnqueueBarrierWithWaitList(self->queues[i], 0, NULL, NULL);
    for (int i = 0; i < GB_QUEUES && !error; i++)
        error = cl.Finish(self->queues[i]);
    return gb_opencl_check(error, "clFinish");
}

static gb_status event_time(cl_event event, cl_profiling_info moment, cl_ulong *time) {
    return GB_CL(GetEventProfilingInfo, event, moment, sizeof *time, time, NULL);
}

static gb_status opencl_interval(void *state, void *origin, void *event, gb_interval *interval) {
    (void)state;
    cl_ulong zero = 0, start = 0, end = 0;
    if (event_time(origin, CL_PROFILING_COMMAND_START, &zero) ||
        event_time(event, CL_PROFILING_COMMAND_START, &start) ||
        event_time(event, CL_PROFILING_COMMAND_END, &end))
        return gb_failure();
    /* Mesa 22 has no clock, and numbers an event's moments instead. No length is no time. */
    end = start == 2 && end == 3 ? start : end;
    *interval = (gb_interval){(int64_t)(start - zero), (int64_t)(end - zero)};
    return GB_OK;
}

static void opencl_forget(void *state, void *event) {
    (void)state;
    cl.ReleaseEvent(event);
}

/* A running kernel cannot see the host's memory, so it is told beforehand how long to wait: amply
 * as long as the hold before took to fill. */
static gb_status hold_by_delay(opencl *self, bool held) {
    enum { LEAST = 200000, EACH_COMMAND = 20000, MOST = 100000000 };
    if (self->delay.event) {
        self->delay.needed =
            2 * (gb_now() - self->delay.since) + EACH_COMMAND * self->delay.commands;
        cl.ReleaseEvent(self->delay.event);
        self->delay.event = NULL;
    }
    if (!held)
        return GB_OK;
    if (find_own_kernel(self, "delay", &self->delay.kernel))
        return gb_failure();
    const gb_arg args[] = {gb_arg_i64(MIN(LEAST + self->delay.needed, MOST)), {0}};
    for (int i = 0; i < GB_QUEUES; i++)
        self->delay.holds[i] = i == 0;
    self->delay.commands = 0;
    self->delay.since = gb_now();
    return launch(self->queues[0],
                  &(gb_submission){.kernel = self->delay.kernel, .grid = {1, 1}, .args = args},
                  &self->delay.event);
}

static gb_status opencl_hold(void *state, bool held) {
    opencl *self = state;
    if (self->info->compute_capability)
        return hold_by_delay(self, held);
    cl_int error = CL_SUCCESS;
    if (held) {
        self->blocker = cl.CreateUserEvent(self->context, &error);
        if (gb_opencl_check(error, "clCreateUserEvent"))
            return gb_failure();
        return opencl_queue_wait(state, 0, self->blocker);
    }
    if (!self->blocker)
        return GB_OK;
    error = cl.SetUserEventStatus(self->blocker, CL_COMPLETE);
    cl.ReleaseEvent(self->blocker);
    self->blocker = NULL;
    return gb_opencl_check(error, "clSetUserEventStatus");
}

const gb_backend gb_opencl_backend = {
    .name = "opencl",
    .compiler_options = COMPILER_OPTIONS,
    .state_size = sizeof(opencl),
    .list = opencl_list,
    .open = opencl_open,
    .close = opencl_close,
    .clear = opencl_clear,
    .allocate = opencl_allocate,
    .release = opencl_release,
    .free_memory = opencl_free_memory,
    .slice = opencl_slice,
    .options = opencl_options,
    .build = opencl_build,
    .find = opencl_find,
    .parameters = opencl_parameters,
    .local_bytes = opencl_local_bytes,
    .submit = opencl_submit,
    .queue_wait = opencl_queue_wait,
    .host_wait = opencl_host_wait,
    .finish = opencl_finish,
    .interval = opencl_interval,
    .forget = opencl_forget,
    .hold = opencl_hold,
};
