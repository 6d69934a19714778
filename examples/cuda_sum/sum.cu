// Stands for code that you have already. It knows nothing of gpubench.
#include <cuda_runtime.h>

namespace {

constexpr int blocks = 1056, threads = 512;

__device__ double block_sum(double value) {
    __shared__ double warps[threads / 32];
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_down_sync(~0U, value, distance);
    if (threadIdx.x % 32 == 0)
        warps[threadIdx.x / 32] = value;
    __syncthreads();
    for (int warp = 1; threadIdx.x == 0 && warp < threads / 32; warp++)
        value += warps[warp];
    return value;
}

__global__ void sum_parts(const float *values, size_t count, double *parts) {
    size_t first = blockIdx.x * threads + threadIdx.x;
    double sum = first < count % 4 ? values[count - 1 - first] : 0;
#pragma unroll 4
    for (size_t i = first; i < count / 4; i += blocks * threads) {
        float4 four = reinterpret_cast<const float4 *>(values)[i];
        sum += (four.x + four.y) + (four.z + four.w);
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        parts[blockIdx.x] = sum;
}

__global__ void sum_of_parts(const double *parts, float *total) {
    double sum = 0;
    for (int i = threadIdx.x; i < blocks; i += threads)
        sum += parts[i];
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        *total = static_cast<float>(sum);
}

} // namespace

extern "C" size_t sum_scratch_bytes() {
    return blocks * sizeof(double);
}

extern "C" cudaError_t launch_sum(const float *values, size_t count, void *scratch, float *total,
                                  cudaStream_t stream) {
    sum_parts<<<blocks, threads, 0, stream>>>(values, count, static_cast<double *>(scratch));
    sum_of_parts<<<1, threads, 0, stream>>>(static_cast<double *>(scratch), total);
    return cudaGetLastError();
}
