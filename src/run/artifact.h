/* One archive with all that a reviewer needs to replay a run. */
#ifndef GB_RUN_ARTIFACT_H
#define GB_RUN_ARTIFACT_H

#include <gpubench/algorithm.h>

#include "results/store.h"

/* Writes a .tar.gz to the path, or to standard output if that is NULL. Inputs that have moved are
 * looked for in `input`, a file or folder or NULL. */
gb_status gb_write_artifact(gb_store *store, int64_t run_id, const gb_algorithm *const *algorithms,
                            const char *input, const char *path);

#endif
