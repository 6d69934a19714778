/* The runner's side of a device: opening it, and reading what its commands took. */
#ifndef GB_DEVICE_DEVICE_H
#define GB_DEVICE_DEVICE_H

#include "base/digest.h"
#include "device/backend.h"

/* Lists a backend's devices with their ids and stack digest. It loads drivers, which take over
 * signals and must not be forked: call it in a worker only. */
gb_status gb_device_list(const gb_backend *backend, GArray *devices);

/* NULL for an unknown name. */
const gb_backend *gb_backend_named(const char *name);

/* Files in kernel_folder, which may be NULL, replace the embedded kernels of the same name. */
gb_status gb_device_open(const gb_backend *backend, const gb_device_info *info,
                         const char *kernel_folder, gb_device **device);
void gb_device_close(gb_device *device);
void gb_device_replace_kernels(gb_device *device, const char *kernel_folder);

/* Makes it as it was when it had just been opened, without what opening costs. */
gb_status gb_device_renew(gb_device *device);

/* Whether the variant's own code has had the driver's handles, and so may have left it anything. */
bool gb_device_was_shared(const gb_device *device);

/* Frees the variant's buffers and sequences, so that it can open again. */
void gb_device_clear(gb_device *device);

/* From now on, writes each program's source and a line for each command into the folder, which
 * must exist and outlive the device. */
gb_status gb_device_trace(gb_device *device, const char *folder);

/* As gb_backend describes it. */
bool gb_kernel_parameters(const gb_device *device, gb_kernel *kernel, GArray *parameters);

/* Totals since the device was opened or renewed. */
typedef struct {
    int64_t compile_ns, upload_ns;
    int64_t audit_ns;        /* of putting guard zones and garbage into new buffers */
    int64_t unseen_host_ns;  /* of `read`, and of `iterate` outside the span of its commands */
    int64_t unseen_calls_ns; /* of native calls, where they did */
    int64_t device_bytes;
    size_t downloaded_bytes; /* by an audited variant */
    int64_t native_calls;
    int64_t most_groups;       /* in a launch */
    int64_t host_waits;        /* calls that made the host wait for the device */
    gb_digest kernel_digest;   /* of the source text and compiler options, not the defines */
    char kernel_options[1024]; /* the compiler's options and the defines */
    GPtrArray *replacements;   /* the files of the kernel folder that were compiled */
    GPtrArray *loaded;         /* the paths of loaded.h */
    char libraries[512];       /* with their versions; empty unless an interpreter runs the code */
    bool was_refused_memory;
    GArray *machine_code; /* gb_machine_code: the variant's CUDA kernels */
} gb_device_totals;

const gb_device_totals *gb_device_totals_of(const gb_device *device);

static inline bool gb_is_interpreted(const gb_device *device) {
    return *gb_device_totals_of(device)->libraries;
}

typedef struct {
    gb_step step;
    gb_interval interval;        /* counted from the earliest start */
    bool is_kernel, is_transfer; /* a fill is neither */
    bool has_inner_events; /* it is several launches, of which the first and the last have events */
} gb_timed_step;

/* Waits for all commands since the last call, and appends a gb_timed_step for each to timeline,
 * which may be NULL. */
gb_status gb_device_collect(gb_device *device, GArray *timeline);

/* While one queue keeps all commands in order, only a transfer can show the host whether they have
 * run. So gb_finish may wait for those alone, and nothing is added to a timeline. */
gb_status gb_device_skip_waits(gb_device *device, bool skips);
size_t gb_device_pending(const gb_device *device);

/* For the commands from now until they are collected. Records need GB_TIMER_CUPTI. */
gb_status gb_device_time_by(gb_device *device, gb_time_source source);

/* While queue 0 is held, commands pile up and then run back to back, free of launch latency. */
gb_status gb_device_hold(gb_device *device, bool held);

/* As gb_backend describes them. */
bool gb_device_can_watch(const gb_device *device);
gb_status gb_device_start_watch(gb_device *device);
gb_status gb_device_end_watch(gb_device *device, gb_watch *seen);

/* Leaves the last-level cache with none of the variant's data, and nothing to write back. */
gb_status gb_device_flush_cache(gb_device *device);
gb_status gb_device_prepare_flush(gb_device *device); /* what makes the first one slow */

/* Lets go of the lines that were loaded with evict_last, which outlast kernels and buffers. */
gb_status gb_device_unpin(gb_device *device);

/* After a flush: the bytes that memory moves in a nanosecond, or 0 if that cannot be told. It tries
 * no further once it has seen `enough`. */
gb_status gb_device_bandwidth(gb_device *device, double enough, double *rate);

/* Whether the variant has left a policy in force that keeps data in that cache. */
gb_status gb_device_is_pinning(gb_device *device, bool *is_pinning);

#endif
