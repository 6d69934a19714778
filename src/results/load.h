/* Reads the store into records. The texts, runs and devices that they point to last at least until
 * the store is closed; so a record may be copied as it is. Each call makes a new array,
 * and the caller frees that, after a failure too. */
#ifndef GB_RESULTS_LOAD_H
#define GB_RESULTS_LOAD_H

#include "results/columns.h"
#include "results/selector.h"
#include "results/store.h"
#include "results/summary.h"

gb_status gb_load_run(gb_stored_run run, gb_run_record *record);
gb_status gb_load_runs(gb_store *store, GArray **runs); /* gb_run_record, oldest first */

gb_status gb_load_kernel_files(gb_stored_run run, GArray **files); /* gb_kernel_file */
gb_status gb_load_shards(gb_stored_run run,
                         GArray **shards); /* gb_shard_record; not the replaced */
gb_status gb_load_devices(gb_stored_run run, GArray **devices); /* gb_device_info, by first use */
gb_status gb_load_ceilings(gb_store *store, int64_t device_id, GArray **ceilings);

/* The latest run before this one with a time for one of its results, or GB_NONE. */
gb_status gb_find_previous_run(gb_stored_run run, int64_t *id);

/* The check of gb_select, over all that the runs have. Its failure names them. */
gb_status gb_check_selector_on_runs(const gb_selector *selector, const gb_stored_run *runs,
                                    size_t count);

/* The rest give lists of gb_measurement_record, without details. */

/* In the order of storing, and without their figures, which take most of the time. */
gb_status gb_load_stored(gb_stored_run run, GArray **measurements);

/* As they are shown: with their figures, and those of each case together. */
gb_status gb_load_by_case(gb_stored_run run, GArray **measurements);

/* A series is the timed and undisturbed results of one case, variant and settings on like hardware,
 * without the baselines of live gates. This gives the newest of each. */
gb_status gb_load_series(gb_store *store, GArray **newest);

/* The series of a measurement, with one for each run, oldest first; the newest 1,000. */
gb_status gb_load_history(gb_store *store, int64_t measurement_id, GArray **measurements);

/* The newest of each case that another tool's program gave. */
gb_status gb_load_imported(gb_store *store, GArray **measurements);

/* The shapes that runs use. They have a case, a device, a variant, its settings, a kernel digest
 * and `tuning`, but no run. */
gb_status gb_load_tuned_shapes(gb_store *store, GArray **shapes);

enum {
    GB_WITH_PROCESSES = 1 << GB_PROCESSES,
    GB_WITH_REPETITIONS = 1 << GB_REPETITIONS,
    GB_WITH_DATAPOINTS = 1 << GB_DATAPOINTS,
    GB_WITH_DIFFS = 1 << GB_DIFFS,
    GB_WITH_METRICS = 1 << GB_METRICS,
    GB_WITH_TIMES = GB_WITH_REPETITIONS | GB_WITH_DATAPOINTS,
    GB_WITH_ALL = (1 << GB_DETAIL_LISTS) - 1,
};

/* Fills some of a measurement's lists anew, in the order of recording. gb_free_details frees them.
 */
gb_status gb_load_details(gb_store *store, gb_measurement_record *measurement, unsigned lists);

/* Sets its `convergence`, unless it has it. That reads its datapoints, if it has an objective. */
gb_status gb_load_convergence(gb_store *store, gb_measurement_record *measurement);

/* Fills a zeroed profile. What that points to is kept in the memory. */
gb_status gb_load_profile(gb_store *store, const gb_measurement_record *measurement,
                          GPtrArray *memory, gb_profile *profile);

#endif
