gb_add_cpu_kernels(reduce 32 64 32_ROUNDED 64_ROUNDED 32_INTEGER)
