/* Runs shell commands in the scratch folder, with the program as $gpubench. */
#ifndef GB_TEST_SHELL_H
#define GB_TEST_SHELL_H

#include <stdbool.h>

/* A group set-up, which the others need. The default database then lies in the scratch folder. */
int enter_scratch_folder(void **state);

/* Asserts the exit status, and gives stdout. Both texts are valid until the next command. */
const char *shell(int exit_status, const char *command);
const char *shell_errors(void);

/* Gives what it writes to $terminal instead, which must fit a terminal's buffer. */
const char *shell_on_terminal(int exit_status, unsigned short width, const char *command);

/* `gpubench run` with these options. */
const char *gpubench_run(int exit_status, const char *options);

/* Asks the program, so that no driver is loaded into the test. */
bool program_finds_pocl(void);

#endif
