/* Runs with chosen times, so that no verdict depends on this machine's clock. */
#ifndef GB_TEST_GATE_SUPPORT_H
#define GB_TEST_GATE_SUPPORT_H

#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

/* A quick, real measurement, of the plug-in that counts down. */
#define COUNT "--suite countdown.ini --plugin '" COUNTDOWN "' --device cpu --repeat 1 --no-flush "

/* For a live gate on this machine's real times, which then decide nothing. */
#define AT_ANY_SPEED "--processes 2 --budget 0.001 --expect any-speed "

/* A set-up for each test: the scratch folder, with countdown.ini, any-speed and no database. It
 * also has `sh timed NAME EXPRESSION`, a gpubench that as a gate's side reports the expression's
 * nanoseconds for each repetition, and adds its name to the file `turns`. The expression may use
 * `process` and `turn`, which count its own processes and all sides' repetitions from 0, and it may
 * set `cpu`, the processor time. */
int start_afresh(void **state);

const char *gpubench(int exit_status, const char *arguments);

/* Runs with --format json, and gives those keys of each result, as query does. */
const char *results(int exit_status, const char *arguments, const char *keys);

/* Google Benchmark's JSON for "NAME=TIME NAME=TIME", with the times multiplied by the factor. */
const char *benchmark_json(const char *times, double factor, const char *unit);

/* Imports that many processes, whose times alternate by this share around the given ones. */
void import_times(const char *times, int processes, double spread);

/* Sets the latest run's times, process by process 0.1% apart. */
void set_times(double nanoseconds);

#endif
