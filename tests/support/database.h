/* Looks into the default database with SQLite itself, as a user would. */
#ifndef GB_TEST_DATABASE_H
#define GB_TEST_DATABASE_H

#define TEST_DATABASE "results/gpubench.db"

/* Spaces part the columns, "; " parts the rows, and NULL reads as "-". The view `latest` holds the
 * newest run's rows of `results`, in the order of measuring. */
const char *query(const char *sql);

/* Asserts that no measurement which is not ok has a time of any kind, or a metric. */
void expect_no_times_for_failures(void);

#endif
