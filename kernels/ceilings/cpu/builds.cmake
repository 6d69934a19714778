gb_add_cpu_kernels(ceilings 32 64)
