/* The store's own helpers over SQLite. */
#ifndef GB_RESULTS_SQL_H
#define GB_RESULTS_SQL_H

#include <sqlite3.h>

#include "results/store.h"

struct gb_store {
    sqlite3 *db;
    char *path;
    int claims; /* a second descriptor, or -1; closing it before db would drop SQLite's locks */
};

/* Turns the connection's latest error into a message that names the file. */
gb_status gb_sql_fail(const gb_store *store);
gb_status gb_fail_foreign_file(const gb_store *store);

gb_status gb_sql_execute(gb_store *store, const char *sql);
gb_status gb_sql_prepare(gb_store *store, const char *sql, sqlite3_stmt **statement);

/* A write transaction. The end commits if status is GB_OK, and otherwise undoes it all. */
gb_status gb_sql_begin(gb_store *store);
gb_status gb_sql_end(gb_store *store, gb_status status);

/* A column and the value for it. A row is an array of these that ends with {0}. */
typedef struct {
    const char *column;
    int type; /* SQLITE_NULL, SQLITE_INTEGER, SQLITE_FLOAT or SQLITE_TEXT */
    int64_t integer;
    double real;
    const char *text;
} gb_field;

gb_field gb_text_field(const char *column, const char *text); /* NULL if empty */
gb_field gb_integer_field(const char *column, int64_t value);
gb_field gb_optional_field(const char *column, int64_t value); /* NULL if GB_NONE */
gb_field gb_real_field(const char *column, double value);      /* NULL if NaN */

/* Runs one statement whose parameters are the fields, in order. *first, if wanted, becomes the
 * first value that it gives, or GB_NONE. */
gb_status gb_sql_run(gb_store *store, const char *sql, const gb_field *fields, int64_t *first);

/* Inserts rows with equal columns into one table. Start it with .store and .table. */
typedef struct {
    gb_store *store;
    const char *table;
    sqlite3_stmt *statement;
    gb_status status;
} gb_inserter;

/* After a failure the adds do nothing, and the finish returns it. */
void gb_inserter_add(gb_inserter *inserter, const gb_field *row);
gb_status gb_inserter_finish(gb_inserter *inserter);

gb_status gb_sql_insert(gb_store *store, const char *table, const gb_field *row, int64_t *id);

/* The id of the row with just these values, which is inserted if it is missing. */
gb_status gb_sql_intern(gb_store *store, const char *table, const gb_field *row, int64_t *id);

/* Both refuse a file that is not ours or is too new. The first comes before any statement, and the
 * second brings an older file up to date. */
gb_status gb_check_header(gb_store *store);
gb_status gb_require_schema(gb_store *store, gb_store_mode mode);

#endif
