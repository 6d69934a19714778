/* Memory that is freed all at once, with its array. */
#ifndef GB_BASE_KEEP_H
#define GB_BASE_KEEP_H

#include "base/text.h"

GPtrArray *gb_new_memory(void);
void *gb_keep(GPtrArray *memory, void *allocation);
char *gb_keep_text(GPtrArray *memory, const char *format, ...) GB_PRINTF(2, 3)
    __attribute__((returns_nonnull));

/* The text's place in an array of strings, to whose end it is added, uncopied, if it is new. */
size_t gb_text_index(GPtrArray *texts, const char *text);

#endif
