/* The sums of a case in GMP's rational numbers, rounded once. It reads the parameters itself. */
#ifndef GB_TEST_ORACLE_H
#define GB_TEST_ORACLE_H

#include <gpubench/algorithm.h>

void oracle_sums(const gb_case *problem, gb_array *sums);

#endif
