/* Commands that run beside the test, to be killed or interrupted. */
#ifndef GB_TEST_BACKGROUND_H
#define GB_TEST_BACKGROUND_H

#include <sys/types.h>

#include "gate/support.h"

#define SWEEP COUNT "--set from=1,2,3,4,5 "

/* What a run stored, whatever its times. */
#define ANSWERS                                                                                    \
    "SELECT case_name, status, digest, processes, repetitions + unbelieved,"                       \
    " (SELECT count(*) FROM datapoints WHERE measurement_id = l.measurement_id),"                  \
    " (SELECT count(*) FROM diffs WHERE measurement_id = l.measurement_id) FROM latest l"

/* Starts gpubench as a terminal would, in a group of its own. Its stderr goes to the file "log". */
pid_t start_gpubench(const char *arguments);

/* Starts a command on SWEEP, and returns once the worker of its fourth case hangs. */
pid_t start_hanging(const char *command, const char *options);

/* Gives the status of waitpid. The test ends if a process that the child started lives on. */
int wait_for_all(pid_t child);

/* Lets gpubench open the default database first, as a user would, and then checks all of it. */
void expect_sound_database(void);

#endif
