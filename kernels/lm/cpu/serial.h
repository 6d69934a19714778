/* Makes C of a kernel whose group is one item. */
#ifndef LM_CPU_SERIAL_H
#define LM_CPU_SERIAL_H

#include "portable.h"

static _Thread_local i64 group_index;

#define GROUP_SIZE 1
#define KERNEL(group_size) static void
#define ITEM 0
#define GROUP_INDEX group_index

#define POINTER(i) call->args[i].pointer
#define INTEGER(i) call->args[i].integer

#endif
