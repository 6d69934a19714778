/* What a device's clock can resolve and what it costs, and taking that cost out of a timeline.
 *
 * On an H100 the tick is 32 ns (1,024 on older GPUs), the floor 0.9 us, and the overhead of events
 * 2.2 us, which varies by 0.1 between processes. CUPTI's records take 15 ms to start, and cost
 * under 0.1 us between kernels and 1.3 us for a very small fill. A native call that waits for the
 * host is timed between two empty kernels, which adds about 2 us. */
#ifndef GB_DEVICE_CLOCK_H
#define GB_DEVICE_CLOCK_H

#include "base/clock.h"
#include "device/device.h"

/* What timing adds, in nanoseconds. */
typedef struct {
    int64_t inside;  /* to a command's interval */
    int64_t between; /* to the gap before the next; it may be negative */
    double share;    /* of a kernel's interval */
} gb_timing_cost;

typedef struct {
    gb_clock clock;
    gb_timing_cost of_events; /* zero where they are the driver's records, or the host's clock */
    char note[512];           /* why it is not the best */
} gb_device_clock;

/* Chooses the best clock and measures it on empty commands, unless that has been done. */
gb_status gb_measure_clock(gb_device *device);
gb_device_clock gb_clock_of(const gb_device *device);

/* Makes the gb_timed_step of a timeline what they would have been without that cost. */
void gb_remove_cost(GArray *timeline, gb_timing_cost cost);

#endif
