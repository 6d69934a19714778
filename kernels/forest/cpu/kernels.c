/* Forests on the cpu device. With one item in a group, the shared kernels are C. */
#include "forest/cpu/kernels.h"

#include "cpu/as_c.h"

#ifndef BINNED
#define BINNED 0
#endif

#include "forest/forest.cl"

_Static_assert(sizeof(forest_node) == NODE_BYTES(sizeof(real)), "the host counts on it");
_Static_assert(sizeof(forest_candidate) == CANDIDATE_BYTES(sizeof(cell_word)), "and on this");

#define LEVEL_ENTRY(name)                                                                          \
    ENTRY(name, POINTER(0), POINTER(1), POINTER(2), POINTER(3), POINTER(4), POINTER(5),            \
          POINTER(6), POINTER(7), POINTER(8), POINTER(9), INTEGER(10), INTEGER(11), INTEGER(12),   \
          INTEGER(13), INTEGER(14))

ENTRY(tally_classes, POINTER(0), POINTER(1), POINTER(2), POINTER(3), INTEGER(4), INTEGER(5))
ENTRY(start_classes, POINTER(0), POINTER(1))
ENTRY(find_edges, POINTER(0), POINTER(1), POINTER(2), POINTER(3), INTEGER(4))
ENTRY(fill_columns, POINTER(0), POINTER(1), POINTER(2), POINTER(3), POINTER(4), INTEGER(5))
ENTRY(plant, POINTER(0), POINTER(1), POINTER(2), POINTER(3), POINTER(4), POINTER(5), POINTER(6),
      INTEGER(7))
LEVEL_ENTRY(search_nodes)
LEVEL_ENTRY(split_nodes)
LEVEL_ENTRY(route_nodes)
ENTRY(vote, POINTER(0), POINTER(1), POINTER(2), POINTER(3), POINTER(4), INTEGER(5), INTEGER(6))
ENTRY(elect, POINTER(0), POINTER(1), POINTER(2), INTEGER(3))

const gb_cpu_kernel BUILD_NAME[] = {
    {"tally_classes", run_tally_classes},
    {"start_classes", run_start_classes},
    {"find_edges", run_find_edges},
    {"fill_columns", run_fill_columns},
    {"plant", run_plant},
    {"search_nodes", run_search_nodes},
    {"split_nodes", run_split_nodes},
    {"route_nodes", run_route_nodes},
    {"vote", run_vote},
    {"elect", run_elect},
    {0},
};
