/* Made-up records, for the tests of the store and of what reads it. */
#ifndef GB_TEST_SAMPLES_H
#define GB_TEST_SAMPLES_H

#include "results/store.h"

enum { SAMPLE_DEVICE_COUNT = 5 };

/* reference, cpu, opencl:0, opencl:1 and cuda:0. */
extern const gb_device_info sample_devices[SAMPLE_DEVICE_COUNT];

#define SAMPLE_CASE "kmeans/n=1048576/d=4/k=4/iterations=10/type=f32"

/* Text that is code somewhere, with a byte that is not UTF-8. */
#define AWKWARD_TEXT "=a\"1'`touch ran`\n`x`%s@b\\n_{c}|<b>&#x\x1b\xff"

gb_store *open_scratch_store(const char *name);
int64_t begin_sample_run(gb_store *store, const char *label);

/* An ok result with three believed repetitions and one that is not. In repetition r, iteration i
 * spans (10 + i + r) units: two uploads of 4 units each overlap a kernel that starts after 4. */
gb_measurement_record sample_measurement(const char *variant, const gb_device_info *device,
                                         int iterations, int64_t unit);

/* Stores the record and frees its lists. */
void add_sample(gb_store *store, int64_t run_id, gb_measurement_record *record);

/* A finished run of four variants on the five devices, with one result of each kind that is not
 * ok. */
int64_t add_full_run(gb_store *store, const char *label);

/* A finished run with AWKWARD_TEXT wherever a user or a driver can put text. */
int64_t add_awkward_run(gb_store *store);

/* Runs SQL on a scratch file as a user would. Gives the rows as "a|b\n", or else the error; the
 * text is valid until the next call. */
const char *ask(const char *name, const char *sql);

#endif
