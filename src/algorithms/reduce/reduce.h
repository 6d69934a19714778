/* Sums of a matrix: the parts that make a case. variants.h has those that run one. */
#ifndef REDUCE_REDUCE_H
#define REDUCE_REDUCE_H

#include <gpubench/algorithm.h>

#include "reduce/plan.h"
#include "reference/reduce.h"

extern const gb_algorithm reduce_algorithm;

/* What the parameters ask for. */
typedef struct {
    int op; /* OP_SUM and so on */
    gb_type type;
    bool no_diag;
    reduce_block block;
    int64_t pitch; /* the rows of the whole matrix */
    int64_t sums;
} reduce_task;

gb_status reduce_task_of(const gb_values *params, reduce_task *task);

#endif
