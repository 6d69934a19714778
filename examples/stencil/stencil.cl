// One step of the heat equation on a cube, by a seven-point stencil. The faces keep their values.
__kernel void diffuse(int n, float rate, __global const float *u, __global float *next) {
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= n || y >= n || z >= n)
        return;
    const int i = (z * n + y) * n + x;
    float value = u[i];
    if (x > 0 && y > 0 && z > 0 && x < n - 1 && y < n - 1 && z < n - 1)
        value += rate * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n] -
                         6.0f * value);
    next[i] = value;
}
