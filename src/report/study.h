/* The selected results of one or more runs, in memory and in the order in which they are shown.
 * Plots, reports and exports are made from this. */
#ifndef GB_REPORT_STUDY_H
#define GB_REPORT_STUDY_H

#include "format/numbers.h"
#include "report/selection.h"

typedef struct {
    gb_selection selection;
    const char *name;  /* for people: its label, or "run 7" */
    const char *typed; /* names it on a command line, also after later runs */
} gb_study_run;

typedef struct gb_profile gb_profile;

/* One measurement. What the store has no text for is "". */
typedef struct {
    const gb_study_run *run;
    int64_t id, device_id;
    const char *algorithm, *case_name, *parameters, *input_digest;
    const char *variant, *settings, *device, *status, *promise, *digest, *message;
    const char *arithmetic, *ceiling_of, *objective;
    bool is_unconverged; /* its final metric `converged` is 0 */
    double least_bytes, operations;
    int64_t threads;
    int64_t runs_of_variant; /* in its database, on any device: its history is no longer */

    const char *remark; /* why there is no time; NULL when there is one */
    gb_time time;

    /* "buffered chunk=4096", with the settings and the run only where they tell it from others of
     * its case; "cuda:0 H100 80GB HBM3"; and "buffered chunk=4096 on cuda:0". */
    const char *variant_label, *device_label, *label;
    const char *runless_label; /* the variant's, without the run */
    const char *full_name;     /* CASE/VARIANT/SETTINGS/DEVICE, whatever else ran */
    int variant_index;         /* among its algorithm's variant labels */

    gb_profile *profile; /* NULL until gb_study_read_profiles */
} gb_entry;

typedef struct {
    const char *name;
    const char *title; /* "kmeans: n=1024, d=4" */
    gb_entry *entries; /* by variant, then device */
    size_t count;
} gb_study_case;

typedef struct {
    const char *name;
    const gb_study_case *cases;
    size_t case_count;
    const gb_entry *entries; /* of all its cases */
    size_t entry_count;
} gb_study_algorithm;

typedef struct {
    const char *database;
    gb_study_run *runs;
    gb_study_algorithm *algorithms;
    gb_study_case *cases;
    gb_entry *entries;
    const gb_entry **devices; /* the first entry of each device id, in their order */
    size_t run_count, algorithm_count, case_count, entry_count, device_count;
    gb_list memory; /* of all that it points to */
} gb_study;

/* No names stand for the latest run. Close the study after a failure too. */
gb_status gb_study_open(const char *database, const char *const *names, size_t count,
                        const gb_selection *filters, gb_study *study);
void gb_study_close(gb_study *study);

/* Opens the same runs and cases with all their variants and devices. */
gb_status gb_study_widen(const gb_study *study, gb_study *wider);

bool gb_entry_is_ok(const gb_entry *entry);
bool gb_entry_has_failed(const gb_entry *entry); /* neither ok nor unsupported */
bool gb_entry_is_wrong(const gb_entry *entry);
bool gb_entry_is_reference(const gb_entry *entry);
bool gb_entry_is_unchecked(const gb_entry *entry);

/* The index after the last entry that has the variant label of entry `first`. */
size_t gb_variant_end(const gb_study_case *problem, size_t first);

/* Among entries from first to end, the one on this device, or NULL. */
const gb_entry *gb_entry_on(const gb_study_case *problem, size_t first, size_t end,
                            const char *device);

/* NULL if nothing was timed. */
const gb_entry *gb_fastest_entry(const gb_study_case *problem);

#endif
