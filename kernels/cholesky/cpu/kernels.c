/* The Cholesky solver on the cpu device. The shared kernels are C when a group is one item. */
#include "cholesky/cpu/kernels.h"

#include "cpu/as_c.h"

#include "cholesky/cholesky.cl"

ENTRY(factor_fronts, POINTER(0), POINTER(1), POINTER(2), POINTER(3), INTEGER(4), INTEGER(5))
ENTRY(substitute_fronts, POINTER(0), POINTER(1), POINTER(2), POINTER(3), INTEGER(4), INTEGER(5))

const gb_cpu_kernel BUILD_NAME[] = {
    {"factor_fronts", run_factor_fronts},
    {"substitute_fronts", run_substitute_fronts},
    {0},
};
