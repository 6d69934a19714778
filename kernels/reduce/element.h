/* The types of a sum. INTEGER means i32, with REAL_BITS at 32. ROUNDED means ordinary
 * floating-point addition. With neither, sums of reals are exact. */
#ifndef REDUCE_ELEMENT_H
#define REDUCE_ELEMENT_H

#include "real.h"
#include "reduce/plan.h"

#ifndef INTEGER
#define INTEGER 0
#endif
#ifndef ROUNDED
#define ROUNDED 0
#endif

#if INTEGER
typedef int element;
typedef i64 term;
typedef i64 result;
#elif ROUNDED
typedef real element;
typedef real term;
typedef real result;
#else
typedef real element;
typedef double term;
typedef real result;
#endif

#define NOT_A_NUMBER f64_from_bits((u64)0xfff << 51)

#endif
