/* The files that a stored run needs: its inputs and the user's kernels. */
#ifndef GB_REPLAY_BELONGINGS_H
#define GB_REPLAY_BELONGINGS_H

#include "compare/comparison.h"

/* Where the input of one of a run's measured rows is now; NULL if it was generated. `moved` is
 * NULL, a folder to look in, or a file, which stands for the input of that name or the only one.
 * The caller frees the path. */
gb_status gb_locate_input(const json_t *measured, const json_t *row, const char *moved,
                          char **path);

/* The path within a folder by which two inputs of one name are told apart. The caller frees it. */
char *gb_input_place(const json_t *row);

/* Writes the run's kernel files into a folder, and counts them. */
gb_status gb_restore_kernels(gb_stored_run run, const char *folder, size_t *count);

#endif
