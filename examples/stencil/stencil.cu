// One step of the heat equation on a cube, by a seven-point stencil. The faces keep their values.
__global__ void diffuse(int n, float rate, const float *__restrict__ u, float *__restrict__ next) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    const int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x >= n || y >= n || z >= n)
        return;
    const int i = (z * n + y) * n + x;
    float value = u[i];
    if (x > 0 && y > 0 && z > 0 && x < n - 1 && y < n - 1 && z < n - 1)
        value += rate * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n] -
                         6.0f * value);
    next[i] = value;
}
