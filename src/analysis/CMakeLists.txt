add_library(gb_analysis STATIC changes.c median.c ratio.c rehearsal.c sampling.c student.c)
target_link_libraries(gb_analysis PUBLIC gb_base)
