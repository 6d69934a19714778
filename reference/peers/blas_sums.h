/* Sums as products with a vector of ones, for any BLAS. The library's file gives the products. */
#ifndef PEERS_BLAS_SUMS_H
#define PEERS_BLAS_SUMS_H

#include "reference/peers/sums.h"

typedef struct blas_sums blas_sums;

typedef struct {
    const char *name;
    /* The block, or its transpose, times ones. */
    gb_status (*gemv)(const blas_sums *self, bool transposed, void *result);
    /* The matrix that the block's upper triangle stands for, times ones. */
    gb_status (*symv)(const blas_sums *self, void *result);
    /* The column sums times ones. */
    gb_status (*dot)(const blas_sums *self, void *result);
} blas_library;

struct blas_sums {
    peer_sums peer;
    const blas_library *library;
    void *handle;
    int rows, cols, pitch;
    bool is_whole, is_symmetric, by_rows;
    void *ones, *column_sums; /* on the device */
};

gb_status blas_sums_open(blas_sums *self, const gb_setup *setup, const blas_library *library);
gb_status blas_sums_iterate(void *state, int iteration);

#endif
