// C = alpha A B for square, row-major matrices, through tiles of TS x TS in local memory.
__kernel void sgemm(const int N, const float alpha, __global const float *A,
                    __global const float *B, __global float *C) {
    __local float a[TS][TS], b[TS][TS];
    const int x = get_local_id(0), y = get_local_id(1);
    const int col = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int t = 0; t < N; t += TS) {
        a[y][x] = row < N && t + x < N ? A[row * N + t + x] : 0.0f;
        b[y][x] = col < N && t + y < N ? B[(t + y) * N + col] : 0.0f;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TS; k++)
            sum += a[y][k] * b[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < N && col < N)
        C[row * N + col] = alpha * sum;
}
