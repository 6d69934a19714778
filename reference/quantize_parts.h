/* What the files of the quantizers' reference share. */
#ifndef REFERENCE_QUANTIZE_PARTS_H
#define REFERENCE_QUANTIZE_PARTS_H

#include "reference/exact_sum.h"
#include "reference/quantize.h"

/* The head of the scratch. It follows from the input alone, and the first step fills it. */
typedef struct {
    bool is_filled;
    float t, peak;
    bool peak_is_negative; /* and no positive value equals it */

    /* Lloyd's training set: the magnitudes above t but the largest, in order. */
    int64_t count;
    float *sorted;
    uint64_t *prefix; /* the sum of the significands before each */
    exact_sum squares;
} quantize_facts;

void quantize_find_range(const gb_case *problem, quantize_facts *facts);
void quantize_sort_training_set(const gb_case *problem, quantize_facts *facts);

/* One iteration. The first sets the starting levels too. */
void quantize_train(const gb_case *problem, const quantize_facts *facts, gb_array *outputs);

/* The largest float that is no nearer to the upper level than to the lower. */
float quantize_boundary(float lower, float upper);

gb_status quantize_measure(const gb_case *problem, const gb_array *outputs, gb_metric *metrics);

#endif
