/* Suites with kernels, through the program. */
#ifndef GB_TEST_KERNEL_SUPPORT_H
#define GB_TEST_KERNEL_SUPPORT_H

#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

/* Points GPUBENCH_PYTHON to an interpreter with NumPy, if there is one. */
bool find_numpy(void);

/* Writes k.ini and runs it briefly. Gives the statuses, or for exit status 2 the message. */
const char *run_suite(int exit_status, const char *text, const char *options);

/* Of the latest run. */
const char *messages(void);

/* Runs each of examples/ on a small size and on its `check` sizes, and asserts that all are ok. */
void expect_examples_to_run(const char *device);

#endif
