/* Dual numbers, which carry a value's derivatives by the steps of a factor's two ends. */
#ifndef REFERENCE_LM_DUAL_H
#define REFERENCE_LM_DUAL_H

#include <gpubench/elementary.h>

enum { SLOPES = 12 };

typedef struct {
    double value, slope[SLOPES];
} dual;

static inline dual constant(double value) {
    return (dual){.value = value};
}

/* A function of a and b, with its value and its two partial derivatives. */
static inline dual chain(double value, dual a, double by_a, dual b, double by_b) {
    dual result = {.value = value};
    for (int i = 0; i < SLOPES; i++)
        result.slope[i] = by_a * a.slope[i] + by_b * b.slope[i];
    return result;
}

static inline dual plus(dual a, dual b) {
    return chain(a.value + b.value, a, 1, b, 1);
}

static inline dual minus(dual a, dual b) {
    return chain(a.value - b.value, a, 1, b, -1);
}

static inline dual times(dual a, dual b) {
    return chain(a.value * b.value, a, b.value, b, a.value);
}

static inline dual over(dual a, dual b) {
    double quotient = a.value / b.value;
    return chain(quotient, a, 1 / b.value, b, -quotient / b.value);
}

static inline dual function_of(dual a, double value, double derivative) {
    for (int i = 0; i < SLOPES; i++)
        a.slope[i] *= derivative;
    a.value = value;
    return a;
}

static inline dual scaled(dual a, double factor) {
    return function_of(a, a.value * factor, factor);
}

static inline dual square_root(dual a) {
    return function_of(a, sqrt(a.value), 0.5 / sqrt(a.value));
}

static inline dual sine(dual a) {
    return function_of(a, gb_sin(a.value), gb_cos(a.value));
}

static inline dual cosine(dual a) {
    return function_of(a, gb_cos(a.value), -gb_sin(a.value));
}

#endif
