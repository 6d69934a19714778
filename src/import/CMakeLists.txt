add_library(gb_import STATIC case_files.c document.c google.c import.c nvbench.c peer.c
  peer_check.c peer_result.c programs.c record.c)
target_link_libraries(gb_import PUBLIC gb_stats gb_io gb_replay gb_results)
