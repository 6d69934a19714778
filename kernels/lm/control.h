/* What the host and the kernels share: the graph's sizes and every scalar of the solver. */
#ifndef LM_CONTROL_H
#define LM_CONTROL_H

#include "portable.h"

/* These fix the order of every sum, so changing one changes the bits. */
enum {
    LM_LANES = 128,        /* of a sum over all vertices or factors */
    LM_MOST_BLOCKS = 2048, /* of such a sum */
    LM_RUN_BITS = 4,       /* a high-degree vertex's run has up to 2^this factors */
    LM_PAIR_RUN_BITS = 5,
    LM_ACCUMULATORS = 16, /* of the sum over a high-degree vertex's runs */
};

enum {
    LM_ABREAST = LM_LANES / LM_ACCUMULATORS, /* such sums that a group makes at once */
    LM_MAILBOX_WORDS = 4, /* for each row of the formed matrix; see resident.cl */
};

/* The host's lm_factor_row and lm_role, as ints. */
enum { LM_ROW_INTS = 3, LM_IS_FIXED_AT = 1 };

/* The phases of a solve, which reference/lm.c defines. */
enum { LM_ROTATION_STEP, LM_POSITION_STEP, LM_FULL_STEPS, LM_DAMPED_STEPS };

enum { LM_DIGIT_BITS = 6, LM_DIGITS = 1 << LM_DIGIT_BITS };

/* Vertices are numbered through the first set and then the second. An incidence is one end of one
 * factor, and its position is its place once they are sorted by vertex. */
typedef struct {
    int first_vertices, vertices, factors, incidences;
    int first_incidences;
    int runs;       /* of the first set; one per vertex unless their degree is high */
    int eliminates; /* the second set, by the Schur complement */
    int most_iterations, most_steps;
    int jacobian_bits, recomputes; /* for the cpu device; compilers get them as defines */
    int run_bits;
    int forms, pairs; /* whether the Schur complement is formed, and from how many pairs */
    int is_direct, padding;
    double tolerance, first_damping, least_damping;
    double huber_delta; /* 0 for no loss */
} lm_task;

typedef struct {
    double cost, cost_before, trial_cost, predicted;
    double damping, growth;
    int iterations, accepted_steps;
    int phase;
    int uphill_steps; /* unless 0, the cost is that of the backup */
    int is_accepted;  /* the latest step */
    int has_moved;    /* the state or the phase, so it needs linearising */
    int is_over, has_converged;
} lm_status;

/* No kernel reads a field that one of its own groups writes. */
typedef struct {
    double first_square, square; /* of the residual r */
    double fit, previous_fit;    /* r'z */
    double beta;
    int steps, has_stalled, is_done, padding;
} lm_pcg;

/* The host uploads and downloads this much. */
typedef struct {
    lm_pcg pcg;
    lm_status status;
    lm_task task;
} lm_header;

enum { LM_FIT, LM_SQUARE, LM_CURVATURE, LM_COST, LM_PREDICTED, LM_SUMS };

typedef struct {
    lm_header header;
    double block_sums[LM_SUMS][LM_MOST_BLOCKS];
} lm_control;

/* The vectors of PCG, apart from the step. */
enum { LM_R, LM_Z, LM_P, LM_Q, LM_DAMPED_DIAGONAL, LM_VECTORS };

/* What a kernel that serves several stages is launched for. */
enum { LM_FOR_START, LM_FOR_LINEARIZING, LM_FOR_REDUCING, LM_FOR_PCG, LM_FOR_STEP };

/* The index holds two arrays by position, each vertex's first position, and each run's vertex. */
FUNCTION i64 lm_opposites_at(const lm_task *task) {
    return task->incidences;
}

FUNCTION i64 lm_starts_at(const lm_task *task) {
    return 2 * (i64)task->incidences;
}

FUNCTION i64 lm_owners_at(const lm_task *task) {
    return lm_starts_at(task) + task->vertices + 1;
}

/* Leaves every high-degree vertex enough runs, with no need to count those before it. */
FUNCTION int lm_first_run(const lm_task *task, int vertex, int first_position) {
    return (first_position >> task->run_bits) + vertex;
}

FUNCTION int lm_triangle(int side) {
    return side * (side + 1) / 2;
}

/* The pairs have an index of their own, whose high-degree vertices are the matrix's blocks. */
FUNCTION lm_task lm_pair_task(const lm_task *task) {
    lm_task by_block = *task;
    by_block.first_vertices = by_block.vertices = lm_triangle(task->first_vertices);
    by_block.factors = by_block.incidences = by_block.first_incidences = task->pairs;
    by_block.run_bits = LM_PAIR_RUN_BITS;
    by_block.runs = lm_first_run(&by_block, by_block.vertices, task->pairs);
    return by_block;
}

FUNCTION i64 lm_sorted_pairs_at(const lm_task *by_block) {
    return lm_owners_at(by_block) + by_block->runs;
}

#endif
