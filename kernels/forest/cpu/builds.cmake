gb_add_cpu_kernels(forest 32 64 32_BINNED 64_BINNED)
