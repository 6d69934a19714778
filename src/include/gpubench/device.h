/* Buffers, programs, launches, queues and events: the same calls on CUDA, OpenCL and the CPU.
 * The device owns all that is made through it, and frees it when it closes. */
#ifndef GPUBENCH_DEVICE_H
#define GPUBENCH_DEVICE_H

#include <gpubench/array.h>
#include <gpubench/device_info.h>
#include <gpubench/status.h>

typedef struct gb_device gb_device;
typedef struct gb_buffer gb_buffer;
typedef struct gb_program gb_program;
typedef struct gb_kernel gb_kernel;
typedef struct gb_sequence gb_sequence;

const gb_device_info *gb_device_about(const gb_device *device);

/* ---- Memory ---- */

/* GB_UNSUPPORTED, saying how much is needed, unless total more bytes fit, of which the largest
 * buffer takes largest. Ask before allocating, so that the message covers the whole case. */
gb_status gb_require_memory(const gb_device *device, double total, double largest);

/* What other programs leave of its memory now: plan batches on this. */
uint64_t gb_free_memory(const gb_device *device);

/* It holds garbage, and so does a repetition find it unless `open` or `restart` writes it. */
gb_status gb_buffer_new(gb_device *device, size_t bytes, gb_buffer **buffer);

/* A read-only buffer over host memory, with no copy. Only where is_cpu holds. */
gb_status gb_buffer_wrap(gb_device *device, const void *host, size_t bytes, gb_buffer **buffer);

/* A new buffer that holds the array, dense and row-major. Its time is the set-up's upload. */
gb_status gb_buffer_from(gb_device *device, const gb_array *array, gb_buffer **buffer);

/* Host memory: the first is zeroed, and only transfers of the second overlap other work. */
gb_status gb_host_new(gb_device *device, size_t bytes, void **host);
gb_status gb_pinned_new(gb_device *device, size_t bytes, void **host);

/* ---- Programs ---- */

typedef union {
    void *pointer;
    int64_t integer;
    double real;
    float single;
} gb_cpu_arg;

/* The cpu device calls a kernel once per group, and shares the groups among its threads. */
typedef struct {
    const gb_cpu_arg *args;
    const void *constants; /* the source's, as a device compiler would get them from defines */
    void *scratch;         /* this thread's own, aligned to 64 bytes; see gb_source */
    int64_t group, groups;
} gb_cpu_call;

typedef struct {
    const char *name;
    void (*run)(const gb_cpu_call *call);
} gb_cpu_kernel;

typedef struct {
    const char *name;
    int64_t value;
} gb_define;

/* Lists end with a NULL name. A device with runs_c reads the cpu_ fields, any other the rest. */
typedef struct {
    const char *file; /* under kernels/ */
    const gb_define *defines;
    const gb_cpu_kernel *cpu_kernels;
    const void *cpu_constants; /* must outlive the program */
    size_t cpu_scratch_bytes;  /* of garbage, which lasts for a repetition */
    const char *text; /* of a file that is not embedded; --kernels can replace it all the same */
    bool zeroes_cpu_scratch; /* once, for kernels that leave it as they found it */
    /* The text goes to the compiler as it is, and the compiler keeps its own defaults: it finds the
     * includes, and may contract. The device then need not have doubles or 64-bit atomics. The
     * cache cannot see into those includes, so the text must change when they do. */
    bool is_verbatim;
    const char *options; /* more for the compiler, quoted as for a shell */
    /* On CUDA, a kernel that is not extern "C", such as "ns::scale<float>". gb_kernel_find knows it
     * by this name. */
    const char *entry;
    void *reserved[1];
} gb_source;

gb_status gb_program_build(gb_device *device, const gb_source *source, gb_program **program);
gb_status gb_kernel_find(gb_device *device, gb_program *program, const char *name,
                         gb_kernel **kernel);

/* ---- Commands: each is queued, runs in order within its queue, and becomes one datapoint ---- */

/* A sequence's launches have at most GB_MAX_ARGS arguments, and others GB_MAX_DIRECT_ARGS. */
enum { GB_QUEUES = 3, GB_MAX_ARGS = 16, GB_MAX_DIRECT_ARGS = 64 };

typedef struct {
    const char *stage; /* must outlive the device */
    int queue;
    bool has_chunk;
    int chunk;
} gb_step;

typedef enum {
    GB_ARG_END,
    GB_ARG_BUFFER,
    GB_ARG_I64,
    GB_ARG_F64,
    GB_ARG_I32,
    GB_ARG_F32,
    GB_ARG_I16, /* or the bits of an f16 or bf16 */
    GB_ARG_I8,
    GB_ARG_LOCAL,
} gb_arg_kind;

/* A list of these ends with GB_ARG_END, which is zero. */
typedef struct {
    gb_arg_kind kind;
    const gb_buffer *buffer;
    gb_cpu_arg value;
} gb_arg;

static inline gb_arg gb_arg_buffer(const gb_buffer *buffer) {
    return (gb_arg){.kind = GB_ARG_BUFFER, .buffer = buffer};
}

static inline gb_arg gb_arg_i64(int64_t value) {
    return (gb_arg){.kind = GB_ARG_I64, .value = {.integer = value}};
}

static inline gb_arg gb_arg_f64(double value) {
    return (gb_arg){.kind = GB_ARG_F64, .value = {.real = value}};
}

static inline gb_arg gb_arg_i32(int32_t value) {
    return (gb_arg){.kind = GB_ARG_I32, .value = {.integer = value}};
}

static inline gb_arg gb_arg_f32(float value) {
    return (gb_arg){.kind = GB_ARG_F32, .value = {.single = value}};
}

/* A scalar of any type, converted as gb_array_set does. */
gb_arg gb_arg_scalar(gb_type type, double value);

/* Local memory for each group. On OpenCL it is a __local pointer. On CUDA it is no parameter, but
 * adds to the launch's `extern __shared__` memory. */
static inline gb_arg gb_arg_local(size_t bytes) {
    return (gb_arg){.kind = GB_ARG_LOCAL, .value = {.integer = (int64_t)bytes}};
}

typedef struct {
    int64_t groups;
    int group_size;
} gb_grid;

gb_status gb_launch(gb_device *device, gb_step step, gb_kernel *kernel, gb_grid grid,
                    const gb_arg *args);

/* With a grid for each of x, y and z. The last one or two may be zeroed. The cpu device numbers the
 * groups through, x fastest. */
gb_status gb_launch_3d(gb_device *device, gb_step step, gb_kernel *kernel, const gb_grid grid[3],
                       const gb_arg *args);

typedef struct {
    gb_kernel *kernel;
    gb_grid grid;
    gb_arg args[GB_MAX_ARGS + 1];
} gb_planned_launch;

/* Records launches that will run many times with the same arguments. A replay is one command, and
 * on CUDA one graph, which leaves little time between its kernels. */
gb_status gb_sequence_new(gb_device *device, const gb_planned_launch *launches, size_t count,
                          gb_sequence **sequence);
gb_status gb_replay(gb_device *device, gb_step step, const gb_sequence *sequence);

/* These start at the buffer's first byte. The host memory must stay as it is until they end. */
gb_status gb_upload(gb_device *device, gb_step step, gb_buffer *buffer, const void *host,
                    size_t bytes);
gb_status gb_download(gb_device *device, gb_step step, const gb_buffer *buffer, void *host,
                      size_t bytes);
gb_status gb_fill(gb_device *device, gb_step step, gb_buffer *buffer, unsigned char byte);

/* Fills an output with NaNs, or with integers whose bits are all set. */
gb_status gb_poison(gb_device *device, gb_buffer *buffer);

/* Downloads, and returns when all queues are idle. */
gb_status gb_read(gb_device *device, const gb_buffer *buffer, void *host, size_t bytes);

/* ---- Other libraries' code, on cuda and cpu ---- */

/* A device address on CUDA, a cl_mem on OpenCL, and a host address on the CPU. */
void *gb_buffer_native(const gb_buffer *buffer);

/* Times what the function puts on the stream as one command. Work that it leaves on another stream
 * makes the result wrong. On the CPU the stream is NULL, and the function does the work itself.
 * CUDA's primary context is current. */
typedef gb_status gb_native_function(void *context, void *stream);
gb_status gb_call(gb_device *device, gb_step step, gb_native_function *function, void *context);

/* ---- Order between queues ---- */

/* The end of a command. Zero counts as already over. */
typedef int64_t gb_event;

gb_event gb_last_event(const gb_device *device);
gb_status gb_queue_wait(gb_device *device, int queue, gb_event event);
gb_status gb_host_wait(gb_device *device, gb_event event);
gb_status gb_finish(gb_device *device);

#endif
