/* Which program a benchmark's name stands for. Where several have one name, each case is called
 * PROGRAM/NAME. Any other keeps its plain name, and so its history. */
#ifndef GB_IMPORT_PROGRAMS_H
#define GB_IMPORT_PROGRAMS_H

#include "results/fetch.h"

/* Without its folder, which may move. */
const char *gb_program_name(const char *executable);

/* `owners` starts as an empty object. First add this import's names, then the stored ones. */
void gb_add_owner(json_t *owners, const char *name, const char *program);
gb_status gb_add_stored_owners(json_t *owners, gb_store *store);

/* The caller frees it. */
char *gb_imported_case_name(const json_t *owners, const char *name, const char *program);

#endif
