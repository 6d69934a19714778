/* Cases of lm for tests that call it in their own process. */
#ifndef LM_TEST_CASES_H
#define LM_TEST_CASES_H

#include "algorithms/lm/lm.h"
#include "measure/reference.h"
#include "support/test.h"

typedef struct {
    gb_case problem;
    lm_layout layout;
    gb_outline outline;
    gb_outputs outputs; /* at the start */
} test_case;

/* Generated, or read from the text if there is one. */
test_case *open_case(const char *params, const char *text);
void free_case(test_case *self);

/* Runs the reference to its end, and gives its iterations. */
int solve_case(test_case *self);
double metric_of(const test_case *self, const char *name);

#define assert_near(got, expected, allowed) check_near(got, expected, allowed, __FILE__, __LINE__)
void check_near(double got, double expected, double allowed, const char *file, int line);

#endif
