/* A process that answers requests on its standard input, which is a socket. A reply starts with a
 * line: an empty one before the results, or else a message with tabs in place of its line ends. */
#ifndef GB_KERNEL_CHILD_H
#define GB_KERNEL_CHILD_H

#include <stdio.h>

#include <gpubench/status.h>

typedef struct {
    int id; /* 0 if it is not running */
    int socket;
    FILE *replies;
} gb_child;

/* How to start gpubench itself. In an interpreter that is not the running program. */
extern const char *gb_own_program;

/* The words end with NULL. The child ends with this process at the latest. */
gb_status gb_child_start(gb_child *self, const char *const *words);
void gb_child_end(gb_child *self);

/* A child that has gone is noticed when its reply is read. */
void gb_child_send(const gb_child *self, const void *bytes, size_t size);

/* Fails with GB_BAD_INPUT and the child's message, or how it ended, after `who`. */
gb_status gb_child_await(gb_child *self, const char *who);
gb_status gb_child_receive(gb_child *self, const char *who, void *bytes, size_t size);

#endif
