/* Whether an OpenCL CPU should vectorise the loop that follows: PoCL 5 does so only when it is
 * told. IN_LANES also lets it reorder a floating-point sum, so that loop must not carry one. */
#ifndef LANES_H
#define LANES_H

#if defined(__OPENCL_VERSION__) && defined(__clang__) && GROUP_SIZE == 1
#define IN_LANES _Pragma("clang loop vectorize(enable)")
#define ONE_BY_ONE _Pragma("clang loop vectorize(disable)")
#else
#define IN_LANES
#define ONE_BY_ONE
#endif

#endif
