/* The store's own helpers over SQLite. Users' text only ever enters a statement as a parameter. */
#ifndef GB_RESULTS_SQL_H
#define GB_RESULTS_SQL_H

#include <sqlite3.h>

#include "results/store.h"

struct gb_store {
    sqlite3 *db;
    char *path;
    int claims; /* a second descriptor, or -1; closing it before db would drop SQLite's locks */
    GHashTable *statements; /* by their text */
    bool is_old;            /* its tables lack the later columns */
    bool keeps_journal;
    GPtrArray *memory;  /* the runs and devices that loaded records point to */
    GHashTable *loaded; /* those, by their ids, until the next write */
};

/* Turns the connection's latest error into a message that names the file. */
gb_status gb_sql_fail(const gb_store *store);
gb_status gb_fail_foreign_file(const gb_store *store);

gb_status gb_sql_execute(gb_store *store, const char *sql);

/* Whether an older schema lacks the field's column. */
bool gb_sql_lacks(const gb_store *store, const gb_record_type *type, const gb_field *field);

/* A write transaction, as gb_sql_end(store, gb_sql_begin(store) || step() || step()). The end
 * commits it, or after a failure undoes it all. */
gb_status gb_sql_begin(gb_store *store);
gb_status gb_sql_end(gb_store *store, bool has_failed);

/* A statement's parameters, in their order. */
#define GB_VALUES(...) ((const gb_cell[]){__VA_ARGS__})
#define GB_ID(id) GB_VALUES(gb_integer_cell(id))

/* *first, if wanted, becomes the first value that the statement gives, or GB_NONE. */
gb_status gb_sql_run(gb_store *store, const char *sql, const gb_cell *values, int64_t *first);

/* Starts a list with the records that "SELECT columns FROM source" gives. The source calls the
 * type's table m. */
gb_status gb_sql_select(gb_store *store, const gb_record_type *type, bool with_figures,
                        const char *source, const gb_cell *values, GArray **records);

/* The same for all the records of one owner, in their order. */
gb_status gb_sql_select_of(gb_store *store, const gb_record_type *type, int64_t owner,
                           GArray **records);

gb_status gb_sql_insert(gb_store *store, const gb_record_type *type, const void *record,
                        int64_t *id);
gb_status gb_sql_update(gb_store *store, const gb_record_type *type, const void *record,
                        int64_t id);

/* Gives an owner its records. */
gb_status gb_sql_append(gb_store *store, const gb_record_type *type, int64_t owner,
                        const void *records, size_t count);

/* The id of the row with just these values, which is inserted if it is missing. */
gb_status gb_sql_intern(gb_store *store, const gb_record_type *type, const void *record,
                        int64_t *id);

/* The steps that writing, copying and merging share. The caller holds the transaction. */
gb_status gb_insert_run(gb_store *store, const gb_run_record *run, int64_t *id);
gb_status gb_intern_case_and_device(gb_store *store, gb_measurement_record *measurement);
gb_status gb_insert_measurement(gb_store *store, int64_t run_id, gb_measurement_record measurement);
gb_status gb_insert_new_measurement(gb_stored_run run, gb_measurement_record row); /* not a copy */
gb_status gb_update_run_end(gb_store *store, int64_t run_id, int exit_status);
gb_status gb_load_tunings(gb_store *store, GArray **tunings);

#endif
