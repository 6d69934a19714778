// C = alpha A B for square, row-major matrices, through tiles of TS x TS in shared memory.
__global__ void sgemm(int N, float alpha, const float *A, const float *B, float *C) {
    __shared__ float a[TS][TS], b[TS][TS];
    const int x = threadIdx.x, y = threadIdx.y;
    const int col = blockIdx.x * TS + x, row = blockIdx.y * TS + y;
    float sum = 0.0f;
    for (int t = 0; t < N; t += TS) {
        a[y][x] = row < N && t + x < N ? A[row * N + t + x] : 0.0f;
        b[y][x] = col < N && t + y < N ? B[(t + y) * N + col] : 0.0f;
        __syncthreads();
        for (int k = 0; k < TS; k++)
            sum += a[y][k] * b[k][x];
        __syncthreads();
    }
    if (row < N && col < N)
        C[row * N + col] = alpha * sum;
}
