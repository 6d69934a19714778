/* The columns of each record. Inserting, reading, copying and merging follow these tables, and so
 * do the keys of JSON and CSV. */
#ifndef GB_RESULTS_COLUMNS_H
#define GB_RESULTS_COLUMNS_H

#include "format/cell.h"
#include "results/records.h"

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

#endif
