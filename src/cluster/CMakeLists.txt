add_library(gb_cluster STATIC merge.c nodes.c slurm.c)
target_link_libraries(gb_cluster PUBLIC gb_gate)
