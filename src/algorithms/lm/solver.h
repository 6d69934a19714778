/* Levenberg-Marquardt on a device, for any graph of one factor type up to a capacity. */
#ifndef LM_DEVICE_SOLVER_H
#define LM_DEVICE_SOLVER_H

#include "algorithms/lm/graph.h"
#include "algorithms/lm/types.h"
#include "lm/control.h"

typedef struct {
    const lm_factor_type *type;
    lm_counts capacity;
    int state_bits, jacobian_bits;
    bool recomputes, eliminates;
    bool forms; /* the Schur complement, as a dense matrix */
    int iterations, pcg_iterations;
    double pcg_tolerance, damping;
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
    LM_BUFFERS
};

enum { SETUP_STAGE, LINEARIZE_STAGE, PRECONDITION_STAGE, PCG_STAGE, TRIAL_STAGE, LM_STAGES };

typedef struct {
    gb_device *device;
    lm_options options;
    const lm_cpu_build *sizes;
    bool is_serial;   /* a group is one item */
    bool is_resident; /* a PCG solve is one launch */
    int64_t device_bytes;
    gb_buffer *buffers[LM_BUFFERS];
    gb_sequence *stages[LM_STAGES];

    lm_task task; /* of the loaded graph */
    bool needs_setup;
    lm_header *header; /* pinned */
    void *packed_graph, *packed_measurements, *transit;
} lm_solver;

/* The device owns all that a solver has. */
gb_status lm_solver_open(lm_solver *solver, gb_device *device, const lm_options *options);
gb_status lm_solver_poison(const lm_solver *solver);

/* Starts a solve. */
gb_status lm_solver_load(lm_solver *solver, const lm_graph *graph);

/* The first iteration of a solve includes its set-up. */
gb_status lm_solver_iterate(lm_solver *solver);

/* Waits for the device, and brings the header up to date. */
gb_status lm_solver_poll(const lm_solver *solver);

/* Copies the states back to the graph that was loaded. */
gb_status lm_solver_save(const lm_solver *solver, lm_graph *graph);

/* These fetch the latest iteration's gradient or step. Until the next call to the solver,
 * lm_solver_columns then gives it for the vertex at an index of its set. */
gb_status lm_solver_fetch(const lm_solver *solver, bool is_step);
void lm_solver_columns(const lm_solver *solver, bool is_step, int set, int64_t index,
                       double *values);

/* ---- For the solver's own files ---- */

/* Only the sizes. */
lm_task lm_task_of(const lm_solver *solver, lm_counts counts);
void lm_size_buffers(const lm_solver *solver, int64_t *bytes);

/* A block is the lower triangle of a vertex's part of H, and then its gradient. */
typedef enum { STATE_ARRAY, COLUMN_ARRAY, BLOCK_ARRAY } lm_vertex_array;
int64_t lm_values_before(const lm_solver *solver, const lm_task *task, lm_vertex_array array,
                         int64_t vertex);

int64_t lm_sort_table_entries(const lm_solver *solver);
gb_status lm_record_stages(lm_solver *solver);

#endif
