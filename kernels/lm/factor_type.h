/* The factor type that a define names. Its file gives:
 *   FIRST, SECOND     the vertex types at its ends
 *   SETS              2 if those differ, and then the second can be eliminated
 *   ENDS              1 or 2
 *   RESIDUALS, MEASURED, WIDEST   the lengths of r, of a measurement, and of the longer step
 *   HAS_INFORMATION   whether W is given, and not the identity
 *   evaluate          r and its derivatives by each end's step, from the ends' frames
 *   DERIVED           a macro, if `derive` appends so many values to a measurement, once a solve
 *   IS_POSE_GRAPH     a macro, if a factor with equal ends is a prior, and a solve has all phases
 * A vertex type NAME gives NAME_size and NAME_dimension, the lengths of a state and a step;
 * NAME_update; NAME_prepare, which turns a state into the frame that factors read; and
 * NAME_is_high_degree, if a vertex has so many factors that they should be summed in parallel.
 *
 * A pose graph adds relax. Its vertex type adds NAME_relaxed and NAME_turn, which go from a frame
 * to a relaxed rotation and from that to a state, and the lengths NAME_positions and
 * NAME_relaxed_size. */
#if defined(BAL)
#include "lm/factors/bal.h"
#elif defined(SE2)
#include "lm/factors/se2.h"
#elif defined(SE3)
#include "lm/factors/se3.h"
#elif defined(CIRCLE)
#include "lm/factors/circle.h"
#endif

#ifndef DERIVED
#define DERIVED 0
#endif
#ifndef IS_POSE_GRAPH
#define IS_POSE_GRAPH 0
#endif
