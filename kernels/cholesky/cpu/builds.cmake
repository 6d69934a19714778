gb_add_cpu_kernels(cholesky 3 6 AS SIDE)
