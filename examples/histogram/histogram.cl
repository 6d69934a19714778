// Adds the count of each byte value to counts. A group counts in local memory first.
__kernel void histogram(__global const uchar *bytes, uint n, __global uint *counts) {
    __local uint own[256];
    for (int bin = get_local_id(0); bin < 256; bin += get_local_size(0))
        own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&own[bytes[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bin = get_local_id(0); bin < 256; bin += get_local_size(0))
        atomic_add(&counts[bin], own[bin]);
}
