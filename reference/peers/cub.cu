/* CUB as a variant of reduce on CUDA: DeviceReduce for sum, and DeviceSegmentedReduce for colwise.
 * Both read neighbouring values only, so they have nothing for the other operations. */
#include <climits>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "reference/peers/sums.h"

namespace {

struct cub_sums {
    peer_sums peer;
    bool by_columns;
    void *scratch; /* while it is null, CUB only says how much it needs */
    size_t scratch_bytes;
};

struct column_offset {
    int64_t pitch, row;
    __host__ __device__ int64_t operator()(int64_t col) const {
        return col * pitch + row;
    }
};

template <typename Element, typename Result> cudaError_t add(cub_sums *self, cudaStream_t stream) {
    const peer_sums &peer = self->peer;
    auto block = static_cast<const Element *>(peer.block);
    auto sums = static_cast<Result *>(gb_buffer_native(peer.sums));
    if (!self->by_columns)
        return cub::DeviceReduce::Sum(self->scratch, self->scratch_bytes, block, sums,
                                      peer.rows * peer.cols, stream);
    thrust::counting_iterator<int64_t> cols(0);
    return cub::DeviceSegmentedReduce::Sum(
        self->scratch, self->scratch_bytes, block, sums, peer.cols,
        thrust::make_transform_iterator(cols, column_offset{peer.pitch, 0}),
        thrust::make_transform_iterator(cols, column_offset{peer.pitch, peer.rows}), stream);
}

gb_status add_any_type(void *state, void *native_stream) {
    auto self = static_cast<cub_sums *>(state);
    auto stream = static_cast<cudaStream_t>(native_stream);
    cudaError_t error = self->peer.type == GB_F32   ? add<float, float>(self, stream)
                        : self->peer.type == GB_F64 ? add<double, double>(self, stream)
                                                    : add<int32_t, int64_t>(self, stream);
    return error ? gb_fail(GB_FAILED, "CUB failed: %s", cudaGetErrorString(error)) : GB_OK;
}

/* CUB deals a column out to a block of at least 128 threads, and a whole sum to at least one such
 * block per multiprocessor. The rest covers its trees and its second pass. */
int64_t depth_of(const cub_sums *self) {
    const peer_sums &peer = self->peer;
    int64_t units = gb_device_about(peer.device)->compute_units;
    return (self->by_columns ? peer.rows : peer.rows * peer.cols / units) / 128 + 128;
}

gb_status open_cub(void *state, const gb_setup *setup) {
    auto self = static_cast<cub_sums *>(state);
    peer_sums *peer = &self->peer;
    if (peer_sums_describe(peer, setup, "CUB"))
        return gb_failure();
    self->by_columns = peer_op_is(setup, "colwise");
    bool is_one_run = peer->rows == peer->pitch || peer->cols == 1;
    if (!self->by_columns && !(peer_op_is(setup, "sum") && is_one_run))
        return gb_fail(GB_UNSUPPORTED, "CUB sums only values that are neighbours in memory");
    if (self->by_columns && peer->cols > INT_MAX)
        return gb_fail(GB_UNSUPPORTED, "CUB counts columns in 32 bits");
    peer->depth = depth_of(self);
    gb_buffer *scratch = nullptr;
    if (peer_sums_load(peer) || add_any_type(self, nullptr) ||
        gb_buffer_new(peer->device, self->scratch_bytes, &scratch))
        return gb_failure();
    self->scratch = gb_buffer_native(scratch);
    return GB_OK;
}

gb_status iterate(void *state, int) {
    return gb_call(static_cast<cub_sums *>(state)->peer.device, {.stage = "add"}, add_any_type,
                   state);
}

const gb_variant variants[] = {
    {.name = "cub",
     .help = "CUB's DeviceReduce or DeviceSegmentedReduce",
     .promise = GB_TOLERANCE,
     .backends = "cuda",
     .state_size = sizeof(cub_sums),
     .open = open_cub,
     .restart = peer_sums_restart,
     .iterate = iterate,
     .read = peer_sums_read,
     .bounds = peer_sums_bounds},
    {},
};

const gb_extension extensions[] = {{"reduce", variants}, {}};

} // namespace

const gb_plugin gpubench_plugin = {.interface_version = GB_INTERFACE_VERSION,
                                   .extensions = extensions};
