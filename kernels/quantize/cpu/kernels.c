/* Quantizing on the cpu device. The shared kernels are C when a group is one item, and run here as
 * they are. Where there are gathers, vectors.h takes over the passes through all the values. */
#include "quantize/cpu/kernels.h"

#include "cpu/as_c.h"

#define REAL_BITS 32
#define LOCAL_BINS 0

#include "quantize/codebook.cl"
#include "quantize/train.cl"

/* These loops are unrolled for the sake of a GPU's registers. Here that only slows the build. */
#pragma push_macro("UNROLL")
#undef UNROLL
#define UNROLL _Pragma("GCC unroll 1")
#include "quantize/convert.cl"
#pragma pop_macro("UNROLL")

#if defined(ISA_plain)
#define WIDEST(kernel) kernel
#else
#include "quantize/cpu/vectors.h"
#define WIDEST(kernel) kernel##_in_vectors
#endif

#define QUANTIZE_ENTRY(name, kernel)                                                               \
    ENTRY_AS(name, kernel, POINTER(0), INTEGER(1), INTEGER(2), INTEGER(3), INTEGER(4), INTEGER(5), \
             POINTER(6), POINTER(7), POINTER(8), POINTER(9))

#define LEVEL_ENTRY(name)                                                                          \
    ENTRY(name, POINTER(0), POINTER(1), POINTER(2), POINTER(3), POINTER(4), POINTER(5),            \
          POINTER(6), INTEGER(7), INTEGER(8), INTEGER(9), INTEGER(10), INTEGER(11))

ENTRY_AS(sift, WIDEST(sift), POINTER(0), INTEGER(1), INTEGER(2), INTEGER(3), INTEGER(4), POINTER(5),
         POINTER(6))
ENTRY(pick_bin, INTEGER(0), INTEGER(1), call->args[2].real, POINTER(3), POINTER(4))
ENTRY(describe_codes, INTEGER(0), INTEGER(1), INTEGER(2), INTEGER(3), POINTER(4), POINTER(5),
      POINTER(6), POINTER(7), POINTER(8), INTEGER(9))
ENTRY(fill_cells, INTEGER(0), INTEGER(1), INTEGER(2), INTEGER(3), POINTER(4), POINTER(5),
      POINTER(6))
QUANTIZE_ENTRY(quantize_by_table, WIDEST(quantize_by_table))
QUANTIZE_ENTRY(quantize_directly, quantize_directly)
ENTRY_AS(dequantize, WIDEST(dequantize), POINTER(0), INTEGER(1), INTEGER(2), INTEGER(3), POINTER(4),
         POINTER(5))
ENTRY(count_digits, POINTER(0), INTEGER(1), INTEGER(2), INTEGER(3), POINTER(4), POINTER(5))
ENTRY(scan_rows, POINTER(0), INTEGER(1), POINTER(2))
ENTRY(move_keys, POINTER(0), INTEGER(1), INTEGER(2), INTEGER(3), POINTER(4), POINTER(5), POINTER(6),
      POINTER(7))
ENTRY(sum_blocks, POINTER(0), POINTER(1), POINTER(2), POINTER(3), POINTER(4))
LEVEL_ENTRY(start_levels)
LEVEL_ENTRY(weigh_levels)
ENTRY(judge, POINTER(0), POINTER(1), POINTER(2), INTEGER(3), INTEGER(4), INTEGER(5), INTEGER(6))

const gb_cpu_kernel BUILD_NAME[] = {
    {"sift", run_sift},
    {"pick_bin", run_pick_bin},
    {"describe_codes", run_describe_codes},
    {"fill_cells", run_fill_cells},
    {"quantize_by_table", run_quantize_by_table},
    {"quantize_directly", run_quantize_directly},
    {"dequantize", run_dequantize},
    {"count_digits", run_count_digits},
    {"scan_rows", run_scan_rows},
    {"move_keys", run_move_keys},
    {"sum_blocks", run_sum_blocks},
    {"start_levels", run_start_levels},
    {"weigh_levels", run_weigh_levels},
    {"judge", run_judge},
    {0},
};
