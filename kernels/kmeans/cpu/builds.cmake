gb_add_cpu_kernels(kmeans 32 64)
