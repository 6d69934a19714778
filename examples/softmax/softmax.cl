// A softmax of each row, stored in half precision and computed in single. A group takes a row.
float reduce(float value, bool is_max, __local float *partial) {
    const int t = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    partial[t] = value;
    for (int step = THREADS / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < step)
            partial[t] =
                is_max ? fmax(partial[t], partial[t + step]) : partial[t] + partial[t + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return partial[0];
}

__kernel void softmax(__global const half *x, __global half *y, int cols, __local float *partial) {
    x += get_group_id(0) * cols;
    y += get_group_id(0) * cols;
    float most = -INFINITY, sum = 0.0f;
    for (int i = get_local_id(0); i < cols; i += THREADS)
        most = fmax(most, vload_half(i, x));
    most = reduce(most, true, partial);
    for (int i = get_local_id(0); i < cols; i += THREADS)
        sum += exp(vload_half(i, x) - most);
    sum = reduce(sum, false, partial);
    for (int i = get_local_id(0); i < cols; i += THREADS)
        vstore_half(exp(vload_half(i, x) - most) / sum, i, y);
}
