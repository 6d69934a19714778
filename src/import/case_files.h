/* A case as files that other programs read. */
#ifndef GB_IMPORT_CASE_FILES_H
#define GB_IMPORT_CASE_FILES_H

#include "format/table.h"
#include "plan/plan.h"

/* Gives each chosen case a folder with its input, and case.json, which describes the case and names
 * its files. The table lists the folders; free it after a failure too. */
gb_status gb_generate(const gb_algorithm *const *algorithms, const gb_choice *choice,
                      const char *parent, gb_table *table);

#endif
