/* The checks that go beyond comparing outputs. docs/measuring.md says what each one catches. */
#ifndef GB_MEASURE_CHECKS_H
#define GB_MEASURE_CHECKS_H

#include "measure/trial.h"

/* ---- bounds.c: a bound that passes wrong outputs says nothing of the one it is given ---- */

/* Tries the bounds of the first iteration's review, and fills in their looseness. */
gb_status gb_try_bounds(gb_trial *trial);

/* Holds the outputs whose bounds failed that to the runner's own, unless an exact input will decide
 * in their place. */
void gb_tighten_bounds(gb_trial *trial);

/* The start of a message, if an output has failed such a bound. */
gb_finding gb_blame_bounds(const gb_trial *trial);

/* The runner's strictest bound, as a share of a typical element. It is 0 for integers. */
double gb_strict_share(gb_type type);

/* A bound is coarse if it would pass a dropped tile that is so many times smaller. */
enum { GB_STRIPES = 16 };

/* Whether they lie within so many times the bound. */
bool gb_nearly_passes(const gb_array *got, const gb_array *expected, const double *allowed,
                      double times);

/* The one from which tiles are dropped, or NULL. */
const gb_array *gb_first_real_input(const gb_case *problem);

/* ---- stress.c: untimed repetitions, for faults that need many calls to show ---- */

/* Makes up the number of checked repetitions, and then looks at what they have left behind. */
gb_status gb_stress(gb_trial *trial);

/* As many again of the first iteration, on the exact input. */
gb_status gb_stress_exactly(gb_trial *trial);

/* ---- strays.c: work outside a repetition's commands, on another stream or thread ---- */

/* For a variant that makes native calls: sees whether work outlasts our streams', and whether the
 * calls wait for the device. */
gb_status gb_check_streams(gb_trial *trial);

/* Makes a segmentation fault in one of the device's buffers a wrong result. NULL ends that. */
void gb_explain_faults(const gb_device *device);

/* A thread that is woken may take its waker's core, and be done before the command ends. Deferred
 * ones wait their turn, so that it shows if nothing waits for them. */
void gb_defer_threads(bool defers);

/* Seals the buffers for a moment, so that a thread that is still at work meets such a fault. */
int gb_count_threads(void);
void gb_wait_for_stray_threads(gb_device *device, int threads_before);

/* For a wrong result: such a fault becomes its cause. */
void gb_take_faults_as_causes(bool are_causes);

/* ---- shortcuts.c: right answers that the timed commands did not compute ---- */

/* It leaves the variant in no state to be timed. */
gb_status gb_find_shortcuts(gb_trial *trial);

/* These two need the variant open on the first input, and leave it so unless it is wrong. */

/* Makes single elements of the input extreme. */
gb_status gb_try_spikes(gb_trial *trial);

/* It copies all buffers several times, so large ones only if there is a reason to suspect them. */
gb_status gb_find_untimed_work(gb_trial *trial, bool is_suspect);

/* Runs each stripe of the input by itself. The device must hold the input as it is. */
gb_status gb_try_stripes(gb_trial *trial);

/* Whether `read` downloads about as much as the input, and gives far less. */
bool gb_read_reduces(const gb_trial *trial);

/* On the first input, tries local memory, scratch as it was left, and malloc's memory; or only the
 * last, for `open` too. */
gb_status gb_try_other_garbage(gb_trial *trial, bool reopens);

/* Overwrites the needle with garbage wherever it stands in the worker's memory, but for the spared
 * bytes. */
void gb_erase_from_heap(const gb_needle *needle, const void *spared, size_t spared_bytes);

/* ---- diagnose.c ----
 * Why outputs were wrong, found by running the same iterations again among other garbage. */

/* Sends the cause of a mismatch, if there was one and a cause shows. */
gb_status gb_diagnose(gb_trial *trial);

#endif
