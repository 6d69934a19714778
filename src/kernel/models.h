/* Problems in KernelBench's form, which need no suite of the user's. */
#ifndef GB_KERNEL_MODELS_H
#define GB_KERNEL_MODELS_H

#include <gpubench/status.h>

/* Runs the model of "PROBLEM.py:CANDIDATE.py:..." once for its shapes, and writes their suite into
 * the cache. The caller frees its path. */
gb_status gb_write_model_suite(const char *files, char **suite);

#endif
