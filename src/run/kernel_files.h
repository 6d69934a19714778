/* The sources in a --kernels folder, and those of suites' kernels. A run keeps them, so that it can
 * be replayed without them. */
#ifndef GB_RUN_KERNEL_FILES_H
#define GB_RUN_KERNEL_FILES_H

#include <stdio.h>

#include <gpubench/status.h>

#include "results/records.h"

/* Makes a list of gb_kernel_file, which is empty if the folder is NULL. Free it after a failure
 * too. */
gb_status gb_read_kernel_files(const char *folder, GArray **files);
/* Appends those of the kernels that this process has read from suites, by their absolute paths. */
void gb_add_suite_files(GArray *files);

/* Refuses one whose sources replace nothing, which would pass for the user's kernels. A plug-in's
 * names are not known until it runs. The folder may be NULL. */
gb_status gb_check_kernel_folder(const char *folder, bool has_plugins);

/* Refuses a file that is not among the names, unless it is the embedded one unchanged and another
 * file was used. */
gb_status gb_check_kernels_used(const char *folder, const GPtrArray *names);

/* Starts such a folder from the embedded files and folders of these names, which end with NULL, or
 * from all, and lists what it wrote. With NULL for the folder, it only lists. */
gb_status gb_write_embedded_kernels(const char *const *names, const char *folder, FILE *out);

#endif
