/* The Cholesky solver on the cpu device. The shared kernels are C when a group is one item. */
#include "cholesky/cpu/kernels.h"

#include "lm/cpu/serial.h"

#include "cholesky/cholesky.cl"

#define ENTRY(name)                                                                                \
    static void run_##name(const gb_cpu_call *call) {                                              \
        group_index = call->group;                                                                 \
        name(POINTER(0), POINTER(1), POINTER(2), POINTER(3), INTEGER(4), INTEGER(5));              \
    }

ENTRY(factor_fronts)
ENTRY(substitute_fronts)

const gb_cpu_kernel BUILD_NAME[] = {
    {"factor_fronts", run_factor_fronts},
    {"substitute_fronts", run_substitute_fronts},
    {0},
};
