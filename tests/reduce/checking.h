/* Holding variants to the oracle's sums within the test's own process. */
#ifndef GB_TEST_REDUCE_CHECKING_H
#define GB_TEST_REDUCE_CHECKING_H

#include "algorithms/reduce/reduce.h"
#include "matrices.h"
#include "support/devices.h"
#include "support/test.h"

/* Fields that are left out mean a generated matrix, the variant exact and its presets. */
typedef struct {
    const char *params;
    entry_rule *rule;
    const char *file;
    const char *variant, *settings;
} trial;

typedef struct {
    double first_sum, first_bound;
} outcome;

/* A NULL device stands for the reference. */
outcome check_trial(const gb_device_info *device, trial wanted);

/* Variant exact, on the generator's data and on every rule that suits the type. */
void check_hard_data(const gb_device_info *device, const char *params, const char *settings);

#endif
