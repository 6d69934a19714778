/* The results database. */
#ifndef GB_RESULTS_STORE_H
#define GB_RESULTS_STORE_H

#include "results/records.h"

typedef struct gb_store gb_store;

typedef struct {
    gb_store *store;
    int64_t id;
} gb_stored_run;

typedef enum {
    GB_STORE_READ,  /* the file must exist, and stays as it is */
    GB_STORE_WRITE, /* makes the file and its folders, or upgrades its schema */
} gb_store_mode;

gb_status gb_store_open(const char *path, gb_store_mode mode, gb_store **store);
void gb_store_close(gb_store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gb_store, gb_store_close)

static inline void gb_close_run(gb_stored_run *run) {
    g_clear_pointer(&run->store, gb_store_close);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gb_stored_run, gb_close_run)

const char *gb_store_path(const gb_store *store);

/* Each of these commits before it returns. A run without an end is unfinished. */
gb_status gb_store_begin_run(gb_store *store, const gb_run_record *run, int64_t *run_id);
gb_status gb_store_add_measurement(gb_store *store, int64_t run_id,
                                   const gb_measurement_record *measurement);
/* The run's results that have this one's case, variant and digest are no longer uncompared. */
gb_status gb_store_mark_compared(gb_store *store, int64_t run_id,
                                 const gb_measurement_record *like);
gb_status gb_store_end_run(gb_store *store, int64_t run_id, int exit_status);
gb_status gb_store_add_tuning(gb_store *store, const gb_measurement_record *winner,
                              gb_tuning_record tuning);

/* Marks a run as being written until the store is closed, however that happens. Beginning a run
 * claims it. False if another store has the claim. */
bool gb_store_claim_run(gb_store *store, const char *uuid);

/* Opens for reading the run that a user names: an id, a label (its newest run) or "latest", in
 * the database at path; or any of those after "FILE.db:", in that file. Close it after a failure
 * too. */
gb_status gb_store_open_run(const char *path, const char *name, gb_stored_run *run);

/* ---- Moving runs between databases, and joining the shards of one ---- */

/* Copies a run with all that belongs to it. It keeps its uuid, and gets a new id. */
gb_status gb_store_copy_run(gb_stored_run source, gb_store *target);

/* A pool is one run with the results of a checked run, and the processes of a timed one in the same
 * store. It has the first one's environment, and this role, label and command. */
gb_status gb_store_pool(gb_stored_run checked, int64_t timed_id, gb_run_record names,
                        gb_stored_run *pool);

typedef enum {
    GB_MERGE_ADDED,
    GB_MERGE_KNOWN,
    GB_MERGE_UNFINISHED, /* a shard that was cut short, and so is still missing */
} gb_merge_effect;

/* Merges one run in one transaction. Each shard of it joins the run of the same selection and label
 * that started nearest to it, and that lacks it or has a failed attempt. The source may be the
 * target. Sets the id of the target, perhaps to GB_NONE. */
gb_status gb_store_merge_run(gb_stored_run source, gb_stored_run *target, gb_merge_effect *effect);

/* Adds what `tune` found. Of two findings for the same thing, the newer counts. */
gb_status gb_store_merge_tunings(gb_store *source, gb_store *target);

/* ---- columns.c ---- */

/* The columns of each record. Inserting, reading, copying and merging follow these tables, and so
 * do the keys of JSON and CSV. */

typedef enum {
    GB_MEMBER_BOOL,
    GB_MEMBER_INT, /* or an enum */
    GB_MEMBER_INT64,
    GB_MEMBER_DOUBLE,
    GB_MEMBER_POINTER, /* to a text */
    GB_MEMBER_CHARS,
} gb_member_type;

typedef struct {
    size_t offset, size;
    gb_member_type type;
} gb_member;

/* A column, and the member of a record that holds it. */
typedef struct {
    const char *name; /* in the database, in JSON and in CSV */
    gb_member member;
    int digits; /* of a real, for people */
    gb_cell_kind kind;
    const char *heading; /* for people; NULL leaves it out of their tables */
    const char *sql;     /* gives a column that is not stored in the record's own table */
    const char *before;  /* gives it from the columns of a schema that lacked it; or NULL */
    gb_cell (*cell)(const void *record); /* gives its value, where the member alone does not */
    const char *const *names;            /* of an enum's values, which are stored by name */
    bool is_figure;      /* its SQL costs time, so it is read only where it is wanted */
    bool is_internal;    /* it is not in JSON and CSV */
    bool is_positive;    /* any other value is NULL, and an integer reads back as 0 */
    bool is_signed;      /* GB_NONE is a value like any other */
    bool hides_if_empty; /* from people, when no row has a value */
} gb_field;

typedef struct {
    const char *table;
    size_t size;
    const gb_field *fields; /* they end with one that has no name */
    const char *owner;      /* the column that holds the id of its run or measurement, if any */
    const char *order;      /* of an owner's rows; NULL if a column `sequence` keeps it */
} gb_record_type;

/* An OpenCL driver's name for a CPU changes with its version, so the processor's stands in. */
#define GB_HARDWARE_SQL                                                                            \
    "iif(d.is_cpu, printf('%s with %d threads', iif(d.backend = 'opencl', r.processor, d.name),"   \
    " d.compute_units), printf('%s with %d units', d.name, d.compute_units))"

typedef struct {
    char resource[GB_NAME_SIZE]; /* "memory", "transfer", "f32" or "f64" */
    double rate;                 /* in GB/s or GFLOP/s */
} gb_ceiling_record;

/* Cases and tunings are parts of a gb_measurement_record. */
extern const gb_record_type gb_run_type, gb_shard_type, gb_kernel_file_type, gb_device_type,
    gb_case_type, gb_measurement_type, gb_tuning_type, gb_ceiling_type, gb_convergence_type,
    gb_error_type;

/* The lists beneath a measurement. */
typedef enum {
    GB_PROCESSES,
    GB_REPETITIONS,
    GB_DATAPOINTS,
    GB_DIFFS,
    GB_METRICS,
    GB_DETAIL_LISTS,
} gb_detail_list;

extern const gb_record_type gb_detail_types[GB_DETAIL_LISTS];
GArray **gb_detail_list_of(const gb_measurement_record *measurement, gb_detail_list which);

/* What gb_part_times gives. */
extern const gb_record_type gb_iteration_time_type, gb_stage_time_type;

/* NULL if the type has none of that name. */
const gb_field *gb_find_field(const gb_record_type *type, const char *name);

/* A text in the cell still belongs to the record. */
gb_cell gb_field_cell(const gb_field *field, const void *record);

/* ---- load.c ---- */

/* Reads the store into records. The texts, runs and devices that they point to last at least until
 * the store is closed; so a record may be copied as it is. Each call makes a new array,
 * and the caller frees that, after a failure too. */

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

/* ---- tables.c ---- */

/* Records as tables. The keys are those of columns.c. The caller frees each table, also after a
 * failure. */

typedef enum {
    GB_DETAIL_ITERATIONS,
    GB_DETAIL_STAGES,
    GB_DETAIL_DIFFS,
    GB_DETAIL_METRICS,
    GB_DETAIL_WORKERS,
    GB_DETAIL_REPETITIONS,
    GB_DETAIL_DATAPOINTS,
    GB_DETAIL_COUNT,
} gb_detail;

/* One row, which gb_table_transpose makes fit for people. */
gb_status gb_environment_table(gb_stored_run run, gb_table *table);
gb_status gb_devices_table(gb_stored_run run, gb_table *table);

/* Of a list that gb_load_by_case gave. It also loads their convergence. */
gb_status gb_results_table(gb_store *store, GArray *measurements, gb_table *table);

/* What `runs` and `show` print. No lock is held while they do, so a pager keeps no writer waiting.
 */

gb_status gb_print_runs(gb_store *store, gb_table_format format, FILE *out);

/* All of a run's results. The JSON is {"run": ID, "results": [...]}. */
gb_status gb_print_results(gb_stored_run run, gb_table_format format, FILE *out);

/* Prints the run's environment, devices and selected results, or else the wanted details. JSON
 * holds both. CSV holds one table: the results, or one detail. */
gb_status gb_print_run(gb_stored_run run, const gb_selector *selector,
                       const int wanted[GB_DETAIL_COUNT], gb_table_format format, FILE *out);

#endif
