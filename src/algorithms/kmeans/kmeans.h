/* k-means: the parts that make a case. engine.h has those that run one. */
#ifndef KMEANS_KMEANS_H
#define KMEANS_KMEANS_H

#include <gpubench/algorithm.h>

#include "reference/kmeans.h"

extern const gb_algorithm kmeans_algorithm;

/* A case's derived arrays. */
enum {
    KMEANS_START, /* the first centroids */
    KMEANS_UNITS, /* each feature's fixed-point unit */
    KMEANS_LIMBS, /* three int32: kmeans_constants' limbs, unit_limb and has_outliers */
};

gb_type kmeans_type(const gb_values *values);

static inline void kmeans_set_value(const gb_array *dense, int64_t index, double value) {
    if (dense->type == GB_F32)
        ((float *)dense->data)[index] = (float)value;
    else
        ((double *)dense->data)[index] = value;
}

gb_status kmeans_choose_start(gb_case *problem);
gb_status kmeans_choose_scale(gb_case *problem);

#endif
