/* Runs shell commands in the scratch folder, with the program as $gpubench. */
#ifndef GB_TEST_SHELL_H
#define GB_TEST_SHELL_H

/* A group set-up. Makes the default database: run 1 is add_full_run, labelled "full"; run 2 is
 * add_awkward_run; run 3 is unfinished and has one ok result, which was not timed. */
int make_sample_database(void **state);

/* Asserts the exit status, and gives stdout. Both texts are valid until the next command. */
const char *shell(int exit_status, const char *command);
const char *shell_errors(void);

int count_of(const char *text, const char *part);

#endif
