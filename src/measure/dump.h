/* Outputs as NumPy files. */
#ifndef GB_MEASURE_DUMP_H
#define GB_MEASURE_DUMP_H

#include <gpubench/algorithm.h>

/* Writes an array to FOLDER/NAME.npy. */
gb_status gb_dump_array(const char *folder, const char *name, const gb_array *array);

/* As FOLDER/ROLE.npy, or with a text's own extension. */
gb_status gb_dump_case_file(const char *folder, const gb_case *problem, const gb_case_file *file);

/* What the algorithm has to explain its outputs, if anything. */
gb_status gb_dump_legends(const char *folder, const gb_algorithm *algorithm,
                          const gb_case *problem);

#endif
