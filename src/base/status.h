/* What the harness adds to the public statuses. */
#ifndef GB_BASE_STATUS_H
#define GB_BASE_STATUS_H

#include <gpubench/status.h>

/* GB_BAD_INPUT, as "WHERE: cause". */
gb_status gb_refuse(const char *where, const char *format, ...) GB_PRINTF(2, 3);

/* Puts "WHERE: " before the latest failure's message, and gives its status. */
gb_status gb_blame(const char *where);

/* A plug-in may return a plain status, with no gb_fail. This gives the call's status, which is then
 * also this thread's failure, with a message. */
#define GB_CALLBACK(name, call) (gb_forget_failure(), gb_adopt_failure(name, call))

void gb_forget_failure(void);
gb_status gb_adopt_failure(const char *name, gb_status status);

/* What the program ends with. A run stores it too. */
enum { GB_EXIT_OK, GB_EXIT_WRONG, GB_EXIT_USAGE, GB_EXIT_FAILED };

#endif
