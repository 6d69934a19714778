/* The selected measurements of one or more runs, grouped, ordered and labelled as people see them.
 * Plots, reports and exports are made from this. */
#ifndef GB_RESULTS_STUDY_H
#define GB_RESULTS_STUDY_H

#include "base/alloc.h"
#include "results/profile.h"
#include "results/selector.h"

typedef struct {
    gb_stored_run stored;
    gb_run_record record;
    const char *name; /* for people: its label, or "run 7" */
} gb_study_run;

typedef struct gb_study_case gb_study_case;

/* A measurement's place in a study. */
typedef struct {
    const gb_measurement_record *record;
    const gb_study_run *run;
    const gb_study_case *problem;
    int variant_index;   /* among its algorithm's variant labels */
    size_t device_index; /* among the study's devices */

    gb_time time;       /* that it is shown with */
    const char *remark; /* why there is none; NULL when there is one */

    /* "buffered chunk=4096", with the settings and the run only where they tell it from others of
     * its case; and "buffered chunk=4096 on cuda:0". */
    const char *variant_label, *label;
    const char *runless_variant_label, *runless_label;
    const char *full_name; /* CASE/VARIANT/SETTINGS/DEVICE, whatever else ran */

    gb_profile *profile; /* NULL until gb_study_load_profiles */
} gb_entry;

struct gb_study_case {
    const char *name;
    const char *title;   /* "kmeans: n=1024, d=4" */
    const char *heading; /* "n=1024, d=4" */
    gb_entry *entries;   /* by variant, then device */
    size_t count;
};

typedef struct {
    const char *name;
    const gb_study_case *cases;
    size_t case_count;
    const gb_entry *entries; /* of all its cases */
    size_t entry_count;
} gb_study_algorithm;

typedef struct {
    gb_selector selector;
    gb_study_run *runs;
    gb_list *measurements; /* of each run, selected or not */
    gb_study_algorithm *algorithms;
    gb_study_case *cases;
    gb_entry *entries;
    const gb_entry **devices; /* the first entry of each device id, in their order */
    size_t run_count, algorithm_count, case_count, entry_count, device_count;
    GPtrArray *memory;
} gb_study;

/* No names stand for the latest run. Close the study after a failure too. */
gb_status gb_study_open(const char *database, const char *const *names, size_t count,
                        const gb_selector *selector, gb_study *study);
void gb_study_close(gb_study *study);

/* The same runs and cases with all their variants and devices. It lasts as long as the study, and
 * is not closed. */
gb_study gb_study_widen(const gb_study *study);

/* Gives every entry a profile, which is empty unless it is ok. The second also makes each one's
 * time that of its kernels. */
gb_status gb_study_load_profiles(gb_study *study);
gb_status gb_study_use_kernel_times(gb_study *study);

/* Sets `convergence` in each entry's record. */
gb_status gb_study_load_convergence(gb_study *study);

bool gb_entry_is_ok(const gb_entry *entry);
bool gb_entry_has_failed(const gb_entry *entry); /* neither ok nor unsupported */
bool gb_entry_is_wrong(const gb_entry *entry);
bool gb_entry_is_reference(const gb_entry *entry);
bool gb_entry_is_unchecked(const gb_entry *entry);

/* The index after the last entry that has the variant label of entry `first`. */
size_t gb_variant_end(const gb_study_case *problem, size_t first);

/* Among entries from first to end, the one on this device, or NULL. */
const gb_entry *gb_entry_on(const gb_study_case *problem, size_t first, size_t end,
                            size_t device_index);

/* NULL if nothing was timed. */
const gb_entry *gb_fastest_entry(const gb_study_case *problem);

/* "kmeans/n=1024/d=4" becomes "kmeans: n=1024, d=4". The caller frees it. */
char *gb_case_title(const char *name);

/* The entry's variant label, without the setting of this name. */
const char *gb_variant_label_without(const gb_entry *entry, const char *setting, GPtrArray *memory);

/* The device's label without its id: "H100 80GB HBM3", or "". */
const char *gb_device_model(const gb_entry *entry);

#endif
