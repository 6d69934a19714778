/* What each probe of the ceilings must give, so that a rate is never reported for skipped work. */
#ifndef REFERENCE_CEILINGS_H
#define REFERENCE_CEILINGS_H

#include <gpubench/algorithm.h>

/* The input is a vector of random words. The one output is their sum modulo 2^32, the count of
 * launches, or for each word w the end of a chain x = fma(x, factor, addend) from x = w / 256. */
#define CEILINGS_FACTOR (1 - 0x1p-20)
#define CEILINGS_ADDEND 0.75

enum { CEILINGS_LAUNCHES_PER_ITERATION = 2 };

extern const gb_reference ceilings_reference;

#endif
