/* Processes that we start, and talk to through a socket. */
#ifndef GB_BASE_SPAWN_H
#define GB_BASE_SPAWN_H

#include <stdio.h>
#include <sys/types.h>

#include "base/text.h"

typedef struct {
    pid_t id; /* 0 if it is not running */
    int socket;
    FILE *replies; /* on that socket */
} gb_child;

/* Where the child finds its end. What else it prints goes to stderr, and not into the results. */
typedef enum {
    GB_ON_STDIN,
    GB_ON_STDIN_AND_STDOUT,
    GB_ON_STDIN_DETACHED, /* in a session of its own */
    GB_IN_LAST_ARGUMENT,  /* as a descriptor's number */
} gb_wiring;

/* The words end with NULL, and start with the name that the program gets. */
gb_status gb_spawn(const char *program, const char *const *words, char *const *variables,
                   gb_wiring wiring, gb_child *self);

/* A child that has gone is noticed when its reply is read. */
void gb_child_send(const gb_child *self, const void *bytes, size_t size);

/* Ends its input, and waits until the deadline of gb_now. False if it then had to be killed. The
 * ending is as waitpid gives it, or 0 if it was not running. */
bool gb_child_wait(gb_child *self, int64_t deadline, int *ending);
void gb_child_kill(gb_child *self);

/* "exited with status 1" */
const char *gb_ending_text(int ending);

#endif
