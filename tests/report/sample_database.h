/* A database for the commands that only read one. */
#ifndef GB_TEST_SAMPLE_DATABASE_H
#define GB_TEST_SAMPLE_DATABASE_H

/* A group set-up. Makes the default database: run 1 is add_full_run, labelled "full"; run 2 is
 * add_awkward_run; run 3 is unfinished and has one ok result, which was not timed. */
int make_sample_database(void **state);

#endif
