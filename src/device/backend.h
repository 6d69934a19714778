/* The table that each API fills in. device.c keeps the books, so a backend only translates. */
#ifndef GB_DEVICE_BACKEND_H
#define GB_DEVICE_BACKEND_H

#include <gpubench/device.h>

#include "base/alloc.h"

typedef enum {
    GB_MEMORY_DEVICE,
    GB_MEMORY_WRAPPED,
    GB_MEMORY_PINNED,
    /* No backend sees these: */
    GB_MEMORY_HOST,
    GB_MEMORY_CASE, /* a mapped input */
} gb_memory;

struct gb_buffer {
    gb_memory kind;
    size_t bytes;
    void *handle; /* the API's own */
    void *host;   /* given for wrapped memory, set by the backend for pinned */
};

/* A gb_source made ready for a compiler. */
typedef struct {
    const gb_source *source;
    const char *text; /* with its defines and includes written out; NULL for the cpu */
    const char *options;
    void **scratch;  /* each thread's, for the cpu; the backend frees the array */
    GArray *kernels; /* a CUDA build appends a gb_machine_code for each; may be NULL */
} gb_build;

typedef struct {
    enum { GB_LAUNCH, GB_UPLOAD, GB_DOWNLOAD, GB_FILL, GB_CALL, GB_REPLAY } kind;
    int queue;
    const gb_buffer *buffer;
    void *host;
    size_t offset, bytes;
    unsigned char byte;
    void *kernel;            /* or the recording to replay */
    gb_grid grid, higher[2]; /* x; and y and z, which are zeroed where there are none */
    const gb_arg *args;
    gb_native_function *function; /* it gets host as its context */
} gb_submission;

/* A launch's grid in all three dimensions, and how many of those it has. */
static inline int gb_grid_of(const gb_submission *launch, gb_grid grid[3]) {
    int dimensions = 1;
    grid[0] = launch->grid;
    for (int i = 1; i < 3; i++) {
        gb_grid side = launch->higher[i - 1];
        bool is_there = side.groups || side.group_size;
        grid[i] = is_there ? side : (gb_grid){1, 1};
        dimensions = is_there ? i + 1 : dimensions;
    }
    return dimensions;
}

/* Of its gb_arg_local arguments. */
size_t gb_local_bytes(const gb_submission *launch);

/* What a kernel declares. */
typedef struct {
    enum { GB_BY_VALUE, GB_GLOBAL_POINTER, GB_LOCAL_POINTER } passing;
    char name[64], type[64]; /* as the source spells them, without a pointer's star */
} gb_parameter;

/* Nanoseconds on the device's clock. */
typedef struct {
    int64_t start, end;
} gb_interval;

typedef enum {
    GB_BY_EVENTS,
    GB_BY_RECORDS,
    GB_BY_RECORDS_AND_MARKS, /* a native call lasts from a mark before it to one after */
} gb_time_source;

typedef struct {
    bool has_started; /* queue 0 had passed the watch's start when its end was queued */
    int64_t stray_ns; /* from the end of our queues' work to the end of all work */
} gb_watch;

typedef struct {
    const char *name;
    const char *compiler_options; /* those that every device gets */
    size_t state_size;
    size_t page_bytes; /* to which the driver aligns large buffers, if that is known */

    /* Appends a gb_device_info for each device, or fails with the reason why there is none. */
    gb_status (*list)(GArray *devices);
    /* close is called after a failed open too. */
    gb_status (*open)(void *state, int index, const gb_device_info *info);
    void (*close)(void *state);
    /* Lets go of the programs, kernels and recordings that were made through this table. */
    void (*clear)(void *state);

    gb_status (*allocate)(void *state, gb_buffer *buffer);
    void (*release)(void *state, gb_buffer *buffer);
    /* A GPU's, or all its memory if the driver will not say. NULL where there are no GPUs. */
    uint64_t (*free_memory)(void *state);
    /* Gives a part of a device buffer a handle, to be released first. NULL if handles are
     * addresses. */
    gb_status (*slice)(void *state, const gb_buffer *whole, size_t offset, gb_buffer *part);

    /* All of the open device's compiler options; NULL where it has none of its own. */
    const char *(*options)(void *state);
    /* Programs and kernels live until clear. */
    gb_status (*build)(void *state, const gb_build *build, void **program);
    gb_status (*find)(void *state, void *program, const char *name, void **kernel);
    /* Appends a gb_parameter for each of a verbatim kernel's. False or NULL if it cannot tell. */
    bool (*parameters)(void *kernel, GArray *parameters);
    /* The local memory of all launches so far, a group of each. 0 or NULL unless each of the
     * device's threads keeps one block for nothing else. */
    int64_t (*local_bytes)(void *state);

    /* Makes launches into a recording, which lives until clear. May be NULL. */
    gb_status (*record)(void *state, const gb_submission *launches, size_t count, void **recording);

    /* Gives an event with the command's start and end, which lives until forget, unless
     * none is asked for. */
    gb_status (*submit)(void *state, const gb_submission *command, void **event);
    /* These three are NULL where commands run at once. */
    gb_status (*queue_wait)(void *state, int queue, void *event);
    gb_status (*host_wait)(void *state, void *event);
    gb_status (*finish)(void *state);
    /* When an ended event ran, counted from the start of origin. */
    gb_status (*interval)(void *state, void *origin, void *event, gb_interval *interval);
    void (*forget)(void *state, void *event);
    /* Where events cost more than the driver's own records, else NULL. No event may be pending. */
    gb_status (*time_by)(void *state, gb_time_source source);

    /* Holds queue 0 back, or lets it go. NULL where launching costs nothing. */
    gb_status (*hold)(void *state, bool held);

    /* Where native calls could use other queues than ours, else NULL. From the start on, all work
     * waits for queue 0. The end lets a hold go, and returns when the device is idle. */
    bool (*can_watch)(void);
    gb_status (*start_watch)(void *state);
    gb_status (*end_watch)(void *state, gb_watch *seen);
    /* Makes a native call and discards what it puts on our stream. True if it made another stream
     * wait for ours, and did not join it again. */
    bool (*call_in_vain)(void *state, const gb_submission *call);

    /* Lets go of what was pinned in the cache, and says whether a policy for that is still in
     * force. NULL where nothing can be pinned. */
    gb_status (*unpin)(void *state, bool *is_pinning);
} gb_backend;

extern const gb_backend gb_reference_backend, gb_cpu_backend, gb_opencl_backend, gb_cuda_backend;

/* Those four in that order, then NULL. */
extern const gb_backend *const gb_backends[];

/* ---- source.c: kernel text as a compiler gets it ---- */

/* The defines, then the file with its quoted includes written out, so that one digest covers all
 * and no include path is needed. #line keeps the compiler's messages true. Files in folder, which
 * may be NULL, replace the embedded ones, and their names are added to `used`. The caller frees the
 * text. */
gb_status gb_source_text(const gb_source *source, const char *folder, GPtrArray *used, char **text);

#endif
