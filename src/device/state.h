/* An open device, as the files behind gpubench/device.h share it. */
#ifndef GB_DEVICE_STATE_H
#define GB_DEVICE_STATE_H

#include "device/device.h"

typedef struct {
    gb_step step;
    void *event;
    void *first_event; /* set if the command is several launches, of which event is the last */
} gb_pending;

struct gb_device {
    const gb_backend *backend;
    void *state; /* the backend's */
    gb_device_info info;
    const char *kernel_folder;
    gb_device_totals totals;
    gb_list buffers;    /* gb_buffer * */
    gb_list sequences;  /* gb_sequence * */
    gb_list pending;    /* gb_pending: the commands not yet collected */
    gb_event collected; /* events up to this one are over and forgotten */
    gb_buffer *cache_filler;
    struct gb_trace *trace; /* may be NULL */
};

gb_status gb_device_allocate(gb_device *device, gb_buffer wanted, gb_buffer **buffer);

void gb_free_sequences(gb_device *device);

gb_status gb_check_queue(gb_step step);
gb_status gb_check_launch(const gb_device *device, const char *stage, gb_grid grid,
                          const gb_arg *args);

/* Checks that a transfer stays inside its buffer, queues the command and notes its event. */
gb_status gb_device_submit(gb_device *device, gb_step step, gb_submission command);

#endif
