/* Holding variants to their promises within the test's own process. */
#ifndef GB_TEST_CHECKING_H
#define GB_TEST_CHECKING_H

#include "points.h"
#include "support/devices.h"
#include "support/test.h"

typedef struct {
    const test_case *of;
    const gb_variant *variant;
    const char *name;
    gb_values settings;
    gb_device *device;
    void *state;
} open_variant;

/* Close it after a failure too. */
gb_status start_variant(open_variant *self, const test_case *of, const gb_device_info *device,
                        const char *variant, const char *settings);
void close_variant(open_variant *self);

/* Restarts, then compares every iteration's outputs with the reference's. */
void check_iterations(open_variant *self);

/* Checks twelve iterations of `pruned`, and again after a restart. Returns its metric. */
double share_labelled(const gb_device_info *device, const char *params, point_rule *rule,
                      const char *settings);

#define EXACT_VARIANTS "fused, pruned, buffered, three_stage"

/* Fields that are left out mean generated points, dense rows, all variants and their presets. */
typedef struct {
    const char *params;
    point_rule *rule;
    layout order;
    const char *variants, *settings;
} trial;

void check_trial(const gb_device_info *device, trial wanted);

/* The first argument names the device: pocl (the default), cuda or opencl. PoCL compiles too slowly
 * for tests named sweep_*, unless a second argument picks them by a pattern. False if it is absent.
 */
bool choose_device(int argc, char **argv, gb_device_info *device);

#define NO_SUCH_DEVICE "this machine has no such device"

#endif
