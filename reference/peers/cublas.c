/* cuBLAS as a variant of reduce on CUDA. */
#include <cublas_v2.h>

#include "reference/peers/blas_sums.h"

static const float one_32 = 1, zero_32 = 0;
static const double one_64 = 1, zero_64 = 0;

static gb_status checked(const char *call, cublasStatus_t status) {
    return status
               ? gb_fail(GB_FAILED, "cuBLAS's %s failed: %s", call, cublasGetStatusString(status))
               : GB_OK;
}

static gb_status gemv(const blas_sums *self, bool transposed, void *result) {
    cublasOperation_t how = transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    return checked("gemv", self->peer.type == GB_F32
                               ? cublasSgemv(self->handle, how, self->rows, self->cols, &one_32,
                                             self->peer.block, self->pitch, self->ones, 1, &zero_32,
                                             result, 1)
                               : cublasDgemv(self->handle, how, self->rows, self->cols, &one_64,
                                             self->peer.block, self->pitch, self->ones, 1, &zero_64,
                                             result, 1));
}

static gb_status symv(const blas_sums *self, void *result) {
    cublasFillMode_t upper = CUBLAS_FILL_MODE_UPPER;
    return checked("symv",
                   self->peer.type == GB_F32
                       ? cublasSsymv(self->handle, upper, self->rows, &one_32, self->peer.block,
                                     self->pitch, self->ones, 1, &zero_32, result, 1)
                       : cublasDsymv(self->handle, upper, self->rows, &one_64, self->peer.block,
                                     self->pitch, self->ones, 1, &zero_64, result, 1));
}

/* Only here is the scalar on the device. */
static gb_status dot(const blas_sums *self, void *result) {
    cublasSetPointerMode(self->handle, CUBLAS_POINTER_MODE_DEVICE);
    cublasStatus_t status =
        self->peer.type == GB_F32
            ? cublasSdot(self->handle, self->cols, self->column_sums, 1, self->ones, 1, result)
            : cublasDdot(self->handle, self->cols, self->column_sums, 1, self->ones, 1, result);
    cublasSetPointerMode(self->handle, CUBLAS_POINTER_MODE_HOST);
    return checked("dot", status);
}

static gb_status create_handle(void *state, void *stream) {
    cublasHandle_t handle = NULL;
    if (checked("create", cublasCreate(&handle)))
        return gb_failure();
    ((blas_sums *)state)->handle = handle;
    return checked("set stream", cublasSetStream(handle, stream));
}

static gb_status open_cublas(void *state, const gb_setup *setup) {
    static const blas_library library = {"cuBLAS", gemv, symv, dot};
    if (blas_sums_open(state, setup, &library))
        return gb_failure();
    return gb_call(setup->device, (gb_step){.stage = "create"}, create_handle, state);
}

static void close_cublas(void *state) {
    const blas_sums *self = state;
    if (self->handle)
        cublasDestroy(self->handle);
}

static const gb_variant variants[] = {
    {.name = "cublas",
     .help = "cuBLAS's gemv or symv with a vector of ones",
     .promise = GB_TOLERANCE,
     .backends = "cuda",
     .state_size = sizeof(blas_sums),
     .open = open_cublas,
     .restart = peer_sums_restart,
     .iterate = blas_sums_iterate,
     .read = peer_sums_read,
     .close = close_cublas,
     .bounds = peer_sums_bounds},
    {0},
};

static const gb_extension extensions[] = {{"reduce", variants}, {0}};

const gb_plugin gpubench_plugin = {.interface_version = GB_INTERFACE_VERSION,
                                   .extensions = extensions};
