/* Runs on one machine take turns on a device. The turns are locks on bytes of one small file, which
 * GPUBENCH_LOCK names, so a process gives them up however it ends. */
#ifndef GB_RUN_TURNS_H
#define GB_RUN_TURNS_H

#include <sys/types.h>

#include <gpubench/device_info.h>

typedef struct {
    int file;      /* -1 where no turns are taken */
    off_t *places; /* in the file: one for a device, or one for each core */
    size_t count;
    bool is_disturbed;
    uint64_t marks; /* what intruders had left when it began */
} gb_turn;

#define GB_NO_TURN ((gb_turn){.file = -1})

/* Timed work has the device to itself, and untimed work shares it. A NULL device, like any that
 * computes on the host, stands for the cores that this process may use. After `patience` seconds
 * the work goes ahead out of turn. Hold one turn at a time. */
gb_turn gb_take_turn(const gb_device_info *device, bool is_timed, double patience);

/* Whether this work, or another's beside it, was out of turn. */
bool gb_end_turn(gb_turn turn);

#endif
