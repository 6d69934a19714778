/* OpenBLAS as a variant of reduce on the cpu device. */
#include <cblas.h>

#include "reference/peers/blas_sums.h"

static gb_status gemv(const blas_sums *self, bool transposed, void *result) {
    CBLAS_TRANSPOSE how = transposed ? CblasTrans : CblasNoTrans;
    if (self->peer.type == GB_F32)
        cblas_sgemv(CblasColMajor, how, self->rows, self->cols, 1, self->peer.block, self->pitch,
                    self->ones, 1, 0, result, 1);
    else
        cblas_dgemv(CblasColMajor, how, self->rows, self->cols, 1, self->peer.block, self->pitch,
                    self->ones, 1, 0, result, 1);
    return GB_OK;
}

static gb_status symv(const blas_sums *self, void *result) {
    if (self->peer.type == GB_F32)
        cblas_ssymv(CblasColMajor, CblasUpper, self->rows, 1, self->peer.block, self->pitch,
                    self->ones, 1, 0, result, 1);
    else
        cblas_dsymv(CblasColMajor, CblasUpper, self->rows, 1, self->peer.block, self->pitch,
                    self->ones, 1, 0, result, 1);
    return GB_OK;
}

static gb_status dot(const blas_sums *self, void *result) {
    if (self->peer.type == GB_F32)
        *(float *)result = cblas_sdot(self->cols, self->column_sums, 1, self->ones, 1);
    else
        *(double *)result = cblas_ddot(self->cols, self->column_sums, 1, self->ones, 1);
    return GB_OK;
}

static gb_status open_openblas(void *state, const gb_setup *setup) {
    static const blas_library library = {"OpenBLAS", gemv, symv, dot};
    openblas_set_num_threads(gb_device_about(setup->device)->compute_units);
    return blas_sums_open(state, setup, &library);
}

static const gb_variant variants[] = {
    {.name = "openblas",
     .help = "OpenBLAS's gemv or symv with a vector of ones",
     .promise = GB_TOLERANCE,
     .backends = "cpu",
     .state_size = sizeof(blas_sums),
     .open = open_openblas,
     .restart = peer_sums_restart,
     .iterate = blas_sums_iterate,
     .read = peer_sums_read,
     .bounds = peer_sums_bounds},
    {0},
};

static const gb_extension extensions[] = {{"reduce", variants}, {0}};

const gb_plugin gpubench_plugin = {.interface_version = GB_INTERFACE_VERSION,
                                   .extensions = extensions};
