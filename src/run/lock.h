/* Runs on one machine lock a device while they use it. The locks are on bytes of one small file,
 * which GPUBENCH_LOCK names, so a process gives them up however it ends. */
#ifndef GB_RUN_LOCK_H
#define GB_RUN_LOCK_H

#include <sys/types.h>

#include <gpubench/device_info.h>

typedef struct {
    int file;      /* -1 where nothing is locked */
    off_t *places; /* in the file: one for a device, or one for each core */
    size_t count;
    bool is_disturbed;
    uint64_t marks; /* what intruders had left when it began */
} gb_device_lock;

#define GB_NO_LOCK ((gb_device_lock){.file = -1})

/* Timed work has the device to itself, and untimed work shares it. A NULL device, like any that
 * computes on the host, stands for the cores that this process may use. After `patience` seconds
 * the work goes ahead without the lock. Hold one lock at a time, or the cores' and then a GPU's. */
gb_device_lock gb_lock_device(const gb_device_info *device, bool is_timed, double patience);

/* Whether this work, or another's beside it, went without the lock. */
bool gb_unlock_device(gb_device_lock lock);

#endif
