/* The solver on the cpu device. The shared kernels are C when a group is one item. */
#include "lm/cpu/kernels.h"

#include "cpu/as_c.h"

#define JACOBIAN_BITS (s->task.jacobian_bits)
#define RECOMPUTES (s->task.recomputes)

/* Unrolling and inlining take most of the build's time, and these builds are slow in any case. */
#if defined(ISA_plain) || defined(__SANITIZE_ADDRESS__)
#undef UNROLL
#define UNROLL _Pragma("GCC unroll 1")
#undef FUNCTION
#define FUNCTION static inline __attribute__((unused))
#endif

#include "lm/index.cl"
#include "lm/solver.cl"

#define INDEX_ENTRY(name)                                                                          \
    ENTRY(name, POINTER(0), POINTER(1), POINTER(2), POINTER(3), INTEGER(4), INTEGER(5),            \
          INTEGER(6), INTEGER(7), INTEGER(8))
#define SOLVER_ENTRY(name)                                                                         \
    ENTRY(name, POINTER(0), POINTER(1), POINTER(2), POINTER(3), POINTER(4), POINTER(5),            \
          POINTER(6), POINTER(7), POINTER(8), POINTER(9), POINTER(10), POINTER(11), POINTER(12),   \
          POINTER(13), INTEGER(14), INTEGER(15))

ENTRY(list_pairs, POINTER(0), POINTER(1), POINTER(2), POINTER(3), INTEGER(4), INTEGER(5),
      INTEGER(6), POINTER(7), POINTER(8))
ENTRY(unpack, POINTER(0), POINTER(1), POINTER(2), POINTER(3), POINTER(4), POINTER(5), POINTER(6),
      INTEGER(7))
INDEX_ENTRY(count_digits)
INDEX_ENTRY(scan_rows)
INDEX_ENTRY(move_incidences)
INDEX_ENTRY(link_index)
SOLVER_ENTRY(linearize)
SOLVER_ENTRY(merge_runs)
SOLVER_ENTRY(form_system)
SOLVER_ENTRY(condense)
SOLVER_ENTRY(reduce_runs)
SOLVER_ENTRY(sum_pairs)
SOLVER_ENTRY(form_matrix)
SOLVER_ENTRY(eliminate)
SOLVER_ENTRY(begin)
SOLVER_ENTRY(descend)
SOLVER_ENTRY(spread)
SOLVER_ENTRY(gather_runs)
SOLVER_ENTRY(multiply)
SOLVER_ENTRY(move)
SOLVER_ENTRY(prepare)
SOLVER_ENTRY(sum_costs)
SOLVER_ENTRY(judge)
SOLVER_ENTRY(restore)

static const gb_cpu_kernel kernels[] = {
    {"unpack", run_unpack},
    {"count_digits", run_count_digits},
    {"scan_rows", run_scan_rows},
    {"move_incidences", run_move_incidences},
    {"link_index", run_link_index},
    {"list_pairs", run_list_pairs},
    {"sum_pairs", run_sum_pairs},
    {"form_matrix", run_form_matrix},
    {"linearize", run_linearize},
    {"merge_runs", run_merge_runs},
    {"form_system", run_form_system},
    {"condense", run_condense},
    {"reduce_runs", run_reduce_runs},
    {"eliminate", run_eliminate},
    {"begin", run_begin},
    {"descend", run_descend},
    {"spread", run_spread},
    {"gather_runs", run_gather_runs},
    {"multiply", run_multiply},
    {"move", run_move},
    {"prepare", run_prepare},
    {"sum_costs", run_sum_costs},
    {"judge", run_judge},
    {"restore", run_restore},
    {0},
};

const lm_cpu_build BUILD_NAME = {
    .sets = SETS,
    .ends = ENDS,
    .residuals = RESIDUALS,
    .measured = MEASURED,
    .derived = DERIVED,
    .has_information = HAS_INFORMATION,
    .is_high_degree = FIRST(is_high_degree),
    .size = {FIRST(size), SECOND(size)},
    .dimension = {FIRST(dimension), SECOND(dimension)},
    .frame_size = FIRST(frame_size),
    .kernels = kernels,
};
