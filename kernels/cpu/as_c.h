/* Makes C of a kernel whose group is one item, for the cpu device. Include it before the kernel. */
#ifndef CPU_AS_C_H
#define CPU_AS_C_H

#include "portable.h"

static _Thread_local i64 group_index;

#define GROUP_SIZE 1
#define KERNEL(group_size) static __attribute__((unused)) void
#define ITEM 0
#define GROUP_INDEX group_index
#define BARRIER() ((void)0)
#define LOCAL
#define LOCAL_ARRAY

/* Both define run_NAME for a gb_cpu_kernel. It calls the kernel with the arguments below. */
#define ENTRY_AS(name, kernel, ...)                                                                \
    static void run_##name(const gb_cpu_call *call) {                                              \
        group_index = call->group;                                                                 \
        kernel(__VA_ARGS__);                                                                       \
    }
#define ENTRY(name, ...) ENTRY_AS(name, name, __VA_ARGS__)

#define POINTER(i) call->args[i].pointer
#define INTEGER(i) call->args[i].integer

#endif
