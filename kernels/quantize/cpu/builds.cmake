gb_add_cpu_kernels(quantize 8 16 32 AS CODE_BITS)
