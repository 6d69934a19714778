/* The selected measurements of one or more runs, grouped, ordered and labelled as people see them.
 * Plots, reports and exports are made from this. */
#ifndef GB_RESULTS_STUDY_H
#define GB_RESULTS_STUDY_H

#include "results/store.h"

typedef struct {
    gb_stored_run stored;
    gb_run_record record;
    const char *name;     /* for people: its label, or "run 7" */
    GArray *measurements; /* selected or not */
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

    const char *settings; /* as gb_settings_with_defaults gives them */
    gb_profile *profile;  /* NULL until gb_study_load_profiles */
} gb_entry;

/* The entries of a case that have one variant label: a row of a table by device. */
typedef struct {
    const gb_entry *entries;
    size_t count;
} gb_study_variant;

struct gb_study_case {
    const char *name;
    const char *title;   /* "kmeans: n=1024, d=4" */
    const char *heading; /* "n=1024, d=4" */
    gb_entry *entries;   /* by variant, then device */
    gb_study_variant *variants;
    size_t count, variant_count;
};

typedef struct {
    const char *name;
    gb_study_case *cases;
    size_t case_count;
    const gb_entry *entries; /* of all its cases */
    size_t entry_count;
} gb_study_algorithm;

/* What a plot or a table gives of each result. */
typedef enum { GB_SHOW_TIME, GB_SHOW_GB_PER_S, GB_SHOW_GFLOP_PER_S, GB_SHOW_CEILING } gb_quantity;

typedef struct {
    gb_selector selector;
    gb_quantity quantity;
    gb_study_run *runs;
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
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gb_study, gb_study_close)

/* The same runs and cases with all their variants and devices. It lasts as long as the study, and
 * is not closed. */
gb_study gb_study_widen(const gb_study *study);

/* Gives every entry a profile, which is empty unless it is ok. The second also makes each one's
 * time that of its kernels. */
gb_status gb_study_load_profiles(gb_study *study);
gb_status gb_study_use_kernel_times(gb_study *study);

/* By the name that --value takes; NULL stands for time. An entry without it gets a remark. */
gb_status gb_study_use_quantity(gb_study *study, const char *name);
const char *gb_quantity_name(gb_quantity quantity);

/* With the interval that follows from its time's. A share is in percent. */
gb_time gb_entry_value(const gb_entry *entry, gb_quantity quantity);
gb_short_text gb_value_text(double value, gb_quantity quantity); /* a rate has no unit */

/* Sets `convergence` in each entry's record. */
gb_status gb_study_load_convergence(gb_study *study);

static inline bool gb_entry_is_ok(const gb_entry *entry) {
    return entry->record->result == GB_RESULT_OK;
}

/* Neither ok nor unsupported. */
static inline bool gb_entry_has_failed(const gb_entry *entry) {
    return gb_result_is_failure(entry->record->result);
}

static inline bool gb_entry_is_wrong(const gb_entry *entry) {
    return entry->record->result == GB_RESULT_WRONG;
}

static inline bool gb_entry_is_reference(const gb_entry *entry) {
    return g_str_equal(entry->record->device->backend, "reference");
}

static inline bool gb_entry_is_unchecked(const gb_entry *entry) {
    return entry->record->origin == GB_ORIGIN_TOOL;
}

/* NULL if it did not run there. */
const gb_entry *gb_entry_on(const gb_study_variant *variant, size_t device_index);

/* Whether the first lies wholly below the second. Without an interval on either side that takes a
 * factor of 3, as it does in a gate. */
static inline bool gb_is_clearly_less(gb_time a, gb_time b) {
    return a.high > 0 && a.high * (a.low < a.high && b.low < b.high ? 1 : 3) < b.low;
}

/* A variant is no rival of itself on the same model of GPU, as through CUDA and OpenCL. */
bool gb_are_rivals(const gb_entry *a, const gb_entry *b);

/* Whether it is clearly faster than something, and than each rival; and nothing clearly faster. */
bool gb_is_winner(const gb_entry *entry);

/* "kmeans/n=1024/d=4" becomes "kmeans: n=1024, d=4". The caller frees it. */
char *gb_case_title(const char *name);

/* The entry's variant label, without the settings of a comma list. */
const char *gb_variant_label_without(const gb_entry *entry, const char *settings);

/* The device's label without its id: "H100 80GB HBM3", or "". */
const char *gb_device_model(const gb_entry *entry);

#endif
