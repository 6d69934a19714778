/* A plug-in may return a plain status, with no gb_fail. Its callers go by gb_failure all the same.
 */
#ifndef GB_BASE_CALLBACK_H
#define GB_BASE_CALLBACK_H

#include <gpubench/status.h>

/* The call's status, which is then also this thread's failure, with a message. */
#define GB_CALLBACK(name, call) (gb_forget_failure(), gb_adopt_failure(name, call))

void gb_forget_failure(void);
gb_status gb_adopt_failure(const char *name, gb_status status);

#endif
