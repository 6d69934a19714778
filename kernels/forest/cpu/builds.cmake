gb_add_cpu_kernels(forest 8 32 AS CELL_BITS)
