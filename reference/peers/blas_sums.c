#include "reference/peers/blas_sums.h"

#include <limits.h>

static gb_status upload_ones(blas_sums *self, int64_t count) {
    gb_array ones = gb_vector(self->peer.type, count);
    if (gb_host_new(self->peer.device, gb_array_bytes(&ones), &ones.data))
        return gb_failure();
    for (int64_t i = 0; i < count; i++) {
        if (ones.type == GB_F32)
            ((float *)ones.data)[i] = 1;
        else
            ((double *)ones.data)[i] = 1;
    }
    gb_buffer *buffer = NULL;
    if (gb_buffer_from(self->peer.device, &ones, &buffer))
        return gb_failure();
    self->ones = gb_buffer_native(buffer);
    return GB_OK;
}

gb_status blas_sums_open(blas_sums *self, const gb_setup *setup, const blas_library *library) {
    peer_sums *peer = &self->peer;
    if (peer_sums_describe(peer, setup, library->name))
        return gb_failure();
    if (peer->type == GB_I32)
        return gb_fail(GB_UNSUPPORTED, "%s has no integer sums", library->name);
    if (peer->pitch > INT_MAX || peer->cols > INT_MAX)
        return gb_fail(GB_UNSUPPORTED, "%s counts rows and columns in 32 bits", library->name);
    self->library = library;
    self->rows = (int)peer->rows;
    self->cols = (int)peer->cols;
    self->pitch = (int)peer->pitch;
    self->by_rows = peer_op_is(setup, "rowwise");
    self->is_symmetric = peer_op_is(setup, "sum_symmetric");
    self->is_whole = self->is_symmetric || peer_op_is(setup, "sum");
    /* A BLAS does not say in which order it adds, so each product may be one chain. */
    peer->depth = self->is_whole  ? peer->rows + peer->cols
                  : self->by_rows ? peer->cols
                                  : peer->rows;

    gb_buffer *column_sums = NULL;
    size_t sum_bytes = (self->is_whole ? peer->cols : 1) * gb_type_size(peer->type);
    if (peer_sums_load(peer) || upload_ones(self, peer->depth) ||
        gb_buffer_new(peer->device, sum_bytes, &column_sums) ||
        gb_fill(peer->device, (gb_step){.stage = "clear"}, column_sums, 0))
        return gb_failure();
    self->column_sums = gb_buffer_native(column_sums);
    return GB_OK;
}

static gb_status multiply(void *state, void *stream) {
    (void)stream;
    const blas_sums *self = state;
    const blas_library *library = self->library;
    void *sums = gb_buffer_native(self->peer.sums);
    if (!self->is_whole)
        return library->gemv(self, !self->by_rows, sums);
    if (self->is_symmetric ? library->symv(self, self->column_sums)
                           : library->gemv(self, true, self->column_sums))
        return gb_failure();
    return library->dot(self, sums);
}

gb_status blas_sums_iterate(void *state, int iteration) {
    (void)iteration;
    blas_sums *self = state;
    return gb_call(self->peer.device, (gb_step){.stage = "add"}, multiply, self);
}
