/* Memory that is freed all at once, by gb_free_texts on a list of pointers. */
#ifndef GB_REPORT_KEEP_H
#define GB_REPORT_KEEP_H

#include "base/text.h"

gb_list gb_new_memory(void);
void *gb_keep(gb_list *memory, void *allocation);
char *gb_keep_text(gb_list *memory, const char *format, ...) GB_PRINTF(2, 3)
    __attribute__((returns_nonnull));

/* The text's place in a list of strings, to whose end it is added, uncopied, if it is new. */
size_t gb_text_index(gb_list *texts, const char *text);

#endif
