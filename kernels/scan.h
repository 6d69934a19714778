/* A prefix sum over the GROUP_SIZE items of a group, through SCAN_CELLS of local memory. */
#ifndef SCAN_H
#define SCAN_H

#include "portable.h"

/* The items' values stand in rows of RAKE, with a gap that keeps the rows in different banks. */
#define RAKE (GROUP_SIZE > 1 ? 16 : 1)
#define RAKE_ROWS (GROUP_SIZE / RAKE)
#define SCAN_CELLS (RAKE_ROWS * (RAKE + 1))

typedef struct {
    i64 before, total;
} scanned;

/* The sum of the earlier items' values, and of all. Every item of the group must call it. */
FUNCTION scanned scan_group(LOCAL i64 *cells, i64 value) {
    int row = ITEM / RAKE, own = ITEM + row;
    cells[own] = value;
    BARRIER();
    if (ITEM < RAKE_ROWS) {
        i64 sum = 0;
        for (int i = ITEM * (RAKE + 1); i < ITEM * (RAKE + 1) + RAKE; i++) {
            i64 next = sum + cells[i];
            cells[i] = sum;
            sum = next;
        }
        cells[ITEM * (RAKE + 1) + RAKE] = sum;
    }
    BARRIER();
    scanned result = {cells[own], 0};
    UNROLL
    for (int i = 0; i < RAKE_ROWS; i++) {
        i64 row_sum = cells[i * (RAKE + 1) + RAKE];
        result.before += i < row ? row_sum : 0;
        result.total += row_sum;
    }
    BARRIER();
    return result;
}

#endif
