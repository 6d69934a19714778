/* A case as files that other programs read. */
#ifndef GB_IMPORT_CASE_FILES_H
#define GB_IMPORT_CASE_FILES_H

#include "run/cases.h"

/* Writes the input, and then case.json, which describes the case and names its files. */
gb_status gb_write_case(const gb_ready_case *ready, const char *folder);

#endif
