/* A coarse bound passes a small dropped part. With zeros for most of the input, that part is large.
 */
#include <math.h>
#include <string.h>

#include "base/host.h"
#include "measure/checks.h"
#include "measure/inputs.h"

enum { STRIPE_LENGTH = 256 };

static gb_status run_first(gb_trial *trial) {
    gb_free_review(trial);
    return gb_device_reload(trial->device, true) || gb_trial_restart(trial) ||
                   gb_trial_first_iteration(trial)
               ? gb_failure()
               : gb_check_from_start(trial, 1, NULL, &(bool){false});
}

/* The errors of fewer terms average out less, and a signed sum of them may be small by chance. */
static bool is_stripe_right(gb_trial *trial, int output, const double *usual) {
    enum { ROOT_OF_STRIPES = 4 };
    const gb_array *expected = &trial->expected.arrays[output];
    double *allowed = trial->review.allowed[output];
    for (int64_t i = 0; i < expected->rows * expected->cols; i++)
        allowed[i] = fmax(allowed[i], usual[i] / GB_STRIPES);
    return gb_nearly_passes(&trial->got.arrays[output], expected, allowed, ROOT_OF_STRIPES);
}

gb_status gb_try_stripes(gb_trial *trial) {
    enum { LEAST_ELEMENTS = 4 * GB_STRIPES * STRIPE_LENGTH, MOST_NANOSECONDS = 1000000000 };
    const gb_array *input = gb_first_real_input(&trial->job->problem);
    int output = 0;
    while (output < trial->got.count && !trial->is_coarse[output])
        output++;
    if (output == trial->got.count || input->rows * input->cols < LEAST_ELEMENTS)
        return GB_OK;
    if (run_first(trial))
        return gb_failure();
    g_autofree double *usual = g_steal_pointer(&trial->review.allowed[output]);
    size_t bytes = gb_array_bytes(input), length = STRIPE_LENGTH * gb_type_size(input->type);
    g_autofree char *other = gb_new(bytes, 1);
    int64_t deadline = gb_now() + MOST_NANOSECONDS;
    for (size_t stripe = 0; stripe < GB_STRIPES && !trial->is_wrong && gb_now() < deadline;
         stripe++) {
        memset(other, 0, bytes);
        for (size_t at = stripe * length; at < bytes; at += GB_STRIPES * length)
            memcpy(other + at, (char *)input->data + at, MIN(length, bytes - at));
        if (gb_swap_input_bytes(input->data, other, bytes) || run_first(trial) ||
            gb_swap_input_bytes(input->data, other, bytes))
            return gb_failure();
        if (!is_stripe_right(trial, output, usual))
            gb_declare_wrong(
                trial,
                "loose bound: the bound on %s hides a dropped part, which shows when the "
                "input is zero but for elements %zu to %zu of every %d",
                trial->outline.outputs[output].name, stripe * STRIPE_LENGTH,
                (stripe + 1) * STRIPE_LENGTH - 1, GB_STRIPES * STRIPE_LENGTH);
    }
    gb_free_review(trial);
    return gb_device_reload(trial->device, true);
}
