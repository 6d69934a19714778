/* Levenberg-Marquardt over one factor type. Each vertex gathers from its own factors in the order
 * of the index, so there are no atomics, and the bits depend on the graph alone. A large problem is
 * bound by reading the Jacobians in each PCG step, and a small one by launches. */
#include "lm/direct.h"
#include "lm/formed.h"
#include "lm/judge.h"
#include "lm/linearize.h"
#include "lm/load.h"
#include "lm/merge.h"
#include "lm/pcg.h"
#include "lm/schur.h"
#include "lm/trial.h"
