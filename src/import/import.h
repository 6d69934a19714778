/* Other tools' results, as one run whose answers are unchecked. */
#ifndef GB_IMPORT_IMPORT_H
#define GB_IMPORT_IMPORT_H

#include "results/store.h"

/* Each file is one process, and the paths end with NULL. The run's label, command and commit are
 * kept. Nothing is stored unless every file can be read. The caller closes the store. */
gb_status gb_import(const char *const *paths, bool is_one_program, gb_run_record run,
                    const char *database, gb_store **store, int64_t *run_id);

#endif
