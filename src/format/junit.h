/* JUnit's XML, which CI services show as tests. */
#ifndef GB_FORMAT_JUNIT_H
#define GB_FORMAT_JUNIT_H

#include <stdio.h>

typedef enum {
    GB_JUNIT_PASSED,
    GB_JUNIT_FAILURE,
    GB_JUNIT_ERROR,
    GB_JUNIT_SKIPPED,
} gb_junit_outcome;

typedef struct {
    const char *suite; /* the tests of a suite follow each other */
    const char *class_name, *name;
    gb_junit_outcome outcome;
    const char *message,
        *details;   /* a test that passed may have no message, and so shows neither */
    double seconds; /* 0 if it has no time */
} gb_junit_test;

/* The title may be NULL. */
void gb_print_junit(const char *title, const gb_junit_test *tests, size_t count, FILE *out);

#endif
