/* Sums on an OpenCL CPU: serial.h, with one item in a group. It is specialised on the type alone,
 * since such a device compiles slowly. */
#include "reduce/serial.h"

FUNCTION void add_short_columns(strip *s, GLOBAL const element *at, i64 pitch, int height,
                                int count) {
    lines rows = {at, 1, pitch};
    add_spaced_lines(s, rows, count, height);
}

KERNEL(1) sum_tiles(JOB_ARGUMENTS) {
    job j = JOB_FROM_ARGUMENTS(op, no_diag);
    strip s;
    sum_tile(&s, &j, GROUP_INDEX);
}
