/* Gathers several databases into one, and says what is still missing. */
#ifndef GB_CLUSTER_MERGE_H
#define GB_CLUSTER_MERGE_H

#include "report/table.h"

/* The paths end with NULL. Every file that can be read is merged; then it fails with GB_BAD_INPUT
 * if one could not, or with GB_FAILED if a shard is missing. It gives the worst exit status among
 * the runs that it added to, with 3 for an unfinished one. */
gb_status gb_merge(const char *const *paths, const char *database, gb_table_format format,
                   FILE *out, int *worst_exit);

#endif
