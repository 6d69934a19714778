/* Levenberg-Marquardt on a device, for any graph of one factor type that it was given room for. */
#ifndef LM_DEVICE_SOLVER_H
#define LM_DEVICE_SOLVER_H

#include "algorithms/lm/cholesky.h"
#include "lm/control.h"
#include "lm/cpu/kernels.h"
#include "reference/lm.h"

/* The factor types that the solver is built for. */
typedef struct {
    const char *define;               /* for kernels/lm/factor_type.h */
    const lm_cpu_build *builds[2][2]; /* by whether there is fma, and whether states are f64 */
} lm_factor_type;

extern const lm_factor_type lm_factor_types[LM_PROBLEMS];

/* All builds have the same sizes. */
static inline const lm_cpu_build *lm_sizes_of(const lm_factor_type *type) {
    return type->builds[0][0];
}

typedef struct {
    const lm_factor_type *type;
    int state_bits, jacobian_bits;
    bool recomputes, eliminates;
    bool forms;     /* the Schur complement, as a dense matrix */
    bool is_direct; /* by Cholesky's method, and not PCG */
    lm_phase first_phase;
    int iterations, pcg_iterations;
    double pcg_tolerance, damping, least_damping;
    double huber_delta; /* 0 for no loss */

    /* These never change the answer. */
    bool has_gpu_shape; /* on an OpenCL CPU too */
    int batch;          /* PCG steps between two looks at the residual; 0 chooses */
} lm_options;

/* In the order of SOLVER_ARGUMENTS. */
enum {
    CONTROL_BUFFER,
    GRAPH_BUFFER,
    MEASUREMENT_BUFFER,
    INDEX_BUFFER,
    STATE_BUFFER,
    FRAME_BUFFER,
    JACOBIAN_BUFFER,
    IMAGE_BUFFER,
    BLOCK_BUFFER,
    ROOT_BUFFER,
    VECTOR_BUFFER,
    STEP_BUFFER,
    SUM_BUFFER,
    PAIR_INDEX_BUFFER,
    SOLVER_BUFFERS,
    PAIR_LIST_BUFFER = SOLVER_BUFFERS,
    LM_BUFFERS,

    /* A graph's arrays wait in these to be unpacked. */
    FACTOR_STAGING = INDEX_BUFFER,
    ROLE_STAGING = ROOT_BUFFER,
    STATE_STAGING = BLOCK_BUFFER,
};

/* A direct solver forms its system in place of the preconditioner, and has no PCG. */
enum {
    SETUP_STAGE,
    UNPACK_STAGE,
    LINEARIZE_STAGE,
    PRECONDITION_STAGE,
    PCG_STAGE,
    TRIAL_STAGE,
    LM_STAGES
};

typedef struct {
    gb_device *device;
    lm_options options;
    lm_counts capacity;
    const lm_cpu_build *sizes;
    bool is_serial;   /* a group is one item */
    bool is_resident; /* a PCG solve is one launch */
    int64_t device_bytes;
    gb_buffer *buffers[LM_BUFFERS];
    gb_sequence *stages[LM_STAGES];
    lm_cholesky cholesky;

    lm_task task;      /* of the loaded graph */
    lm_header *header; /* pinned */
    void *transit;
} lm_solver;

/* Reserve room for each graph that it will load, and then open it. */
lm_solver lm_solver_new(gb_device *device, const lm_options *options);
gb_status lm_solver_reserve(lm_solver *solver, const lm_graph *graph);
gb_status lm_solver_open(lm_solver *solver);
gb_status lm_solver_poison(const lm_solver *solver);
void lm_solver_close(lm_solver *solver);

/* Starts a solve, on an idle device. The graph's arrays must stay as they are until a poll. */
gb_status lm_solver_load(lm_solver *solver, const lm_graph *graph);
gb_status lm_solver_iterate(lm_solver *solver);

/* Waits for the device, and brings the header up to date. */
gb_status lm_solver_poll(const lm_solver *solver);

/* Follows a poll. Until the next call to the solver, lm_solver_values then gives a vertex's part.
 */
typedef enum { BEST_STATES, ITERATE_STATES, LAST_GRADIENT, LAST_STEP } lm_result;
gb_status lm_solver_fetch(const lm_solver *solver, lm_result result);
void lm_solver_values(const lm_solver *solver, lm_result result, int64_t vertex, double *values);

/* ---- For the solver's own files ---- */

/* Of a factor's measurement and its triangle. */
int lm_measurement_size(const lm_cpu_build *type);

/* Only the sizes. */
lm_task lm_task_of(const lm_solver *solver, lm_counts counts);
void lm_size_buffers(const lm_solver *solver, int64_t *bytes);

/* A block is the lower triangle of a vertex's part of H, and then its gradient. */
typedef enum { STATE_ARRAY, COLUMN_ARRAY, BLOCK_ARRAY } lm_vertex_array;
int64_t lm_values_before(const lm_solver *solver, const lm_task *task, lm_vertex_array array,
                         int64_t vertex);

/* The items that count and move so many incidences when they are sorted. */
int64_t lm_sorting_items(const lm_solver *solver, int64_t incidences);
gb_status lm_record_stages(lm_solver *solver);

#endif
