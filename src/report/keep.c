#include "report/keep.h"

#include <string.h>

gb_list gb_new_memory(void) {
    return (gb_list){.item_size = sizeof(void *)};
}

void *gb_keep(gb_list *memory, void *allocation) {
    gb_list_add(memory, &allocation);
    return allocation;
}

char *gb_keep_text(gb_list *memory, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    gb_keep(memory, text);
    return text;
}

size_t gb_text_index(gb_list *texts, const char *text) {
    for (size_t i = texts->count; i-- > 0;)
        if (strcmp(((const char **)texts->items)[i], text) == 0)
            return i;
    gb_list_add(texts, &text);
    return texts->count - 1;
}
