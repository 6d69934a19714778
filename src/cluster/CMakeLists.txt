add_library(gb_cluster STATIC merge.c slurm.c)
target_link_libraries(gb_cluster PUBLIC gb_report)
