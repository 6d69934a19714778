/* Outputs as NumPy files. */
#ifndef GB_WORKER_DUMP_H
#define GB_WORKER_DUMP_H

#include <gpubench/array.h>
#include <gpubench/status.h>

/* Writes an array to FOLDER/NAME.npy. */
gb_status gb_dump_array(const char *folder, const char *name, const gb_array *array);

#endif
