/* NVIDIA's OpenCL hangs or faults on a fill that reaches 2 GiB into a buffer. */
__kernel void fill(__global uchar *bytes, long first, long end, long byte) {
    for (long i = first + get_global_id(0); i < end; i += get_global_size(0))
        bytes[i] = (uchar)byte;
}
