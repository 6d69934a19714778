add_library(gb_import STATIC document.c google.c import.c nvbench.c)
target_link_libraries(gb_import PUBLIC gb_analysis gb_data gb_store)
