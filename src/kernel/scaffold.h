/* A first suite, from a source's signature. */
#ifndef GB_KERNEL_SCAFFOLD_H
#define GB_KERNEL_SCAFFOLD_H

#include <gpubench/status.h>

/* For the text of a .cu, .cl or .c file, which the suite will call `name`. The entry may be NULL if
 * there is only one. The caller frees the suite, which has blanks where only the user can know. */
gb_status gb_scaffold_suite(const char *name, const char *text, const char *entry, char **suite);

/* Writes it to `out`, or beside the source if that is NULL, and says where. It replaces no file. */
gb_status gb_write_new_suite(const char *source, const char *entry, const char *out);

#endif
