// A softmax of each row, stored in half precision and computed in single. A block takes a row.
#include <cuda_fp16.h>

template <class Operation> __device__ float reduce(float value, Operation combine) {
    extern __shared__ float partial[];
    for (int lanes = 16; lanes > 0; lanes /= 2)
        value = combine(value, __shfl_xor_sync(0xffffffff, value, lanes));
    __syncthreads();
    if (threadIdx.x % 32 == 0)
        partial[threadIdx.x / 32] = value;
    __syncthreads();
    value = partial[0];
    for (int warp = 1; warp < THREADS / 32; warp++)
        value = combine(value, partial[warp]);
    return value;
}

__global__ void softmax(const half *__restrict__ x, half *__restrict__ y, int cols) {
    x += (size_t)blockIdx.x * cols;
    y += (size_t)blockIdx.x * cols;
    float most = -65504.0f, sum = 0.0f;
    for (int i = threadIdx.x; i < cols; i += THREADS)
        most = fmaxf(most, __half2float(x[i]));
    most = reduce(most, [](float a, float b) { return fmaxf(a, b); });
    for (int i = threadIdx.x; i < cols; i += THREADS)
        sum += __expf(__half2float(x[i]) - most);
    sum = reduce(sum, [](float a, float b) { return a + b; });
    for (int i = threadIdx.x; i < cols; i += THREADS)
        y[i] = __float2half(__expf(__half2float(x[i]) - most) / sum);
}
