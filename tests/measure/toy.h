/* A tiny algorithm that goes wrong on request, in a test program that is its own worker.
 *
 * Each iteration halves `values` and adds 1, and sets `counts` to their indices. The variants are
 * named for their promises, and toy.c lists their settings. On the cpu device time passes only when
 * the toy says so, which makes every duration known. */
#ifndef GB_TEST_TOY_H
#define GB_TEST_TOY_H

#include "run/run.h"

/* Of one iteration at pace=steady. */
enum { TOY_NANOSECONDS = 1000 };

/* At pace=by_shape, width=4 is twice as fast, and with depth=2 four times. A width of 8 is
 * unsupported, 16 does not build, and 32 is fastest but off by the bound. The next process with
 * depth=3 is as fast as that if this file exists, and removes it. */
#define TOY_LUCK "luck"

extern const gb_algorithm *const toy_algorithms[];

/* Three repetitions of three iterations, on the cpu device. */
gb_run_request toy_request(void);

/* The request, with a suite of these lines. */
gb_run_request with_toy_suite(gb_run_request request, const char *lines);

/* Runs a suite with these lines into the default database. */
void run_toy(gb_run_request request, const char *lines);

/* Call it first in main. If the runner started this process, it does the job and exits. */
void serve_if_worker(int argc, char **argv);

#endif
