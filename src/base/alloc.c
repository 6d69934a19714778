#include "base/alloc.h"

#include <string.h>

#include <glib.h>

void *gb_new(size_t count, size_t size) {
    return g_malloc0_n(MAX(count, 1), MAX(size, 1));
}

GArray *gb_new_owning_array(size_t item_size, GDestroyNotify clear) {
    GArray *array = g_array_new(false, true, item_size);
    g_array_set_clear_func(array, clear);
    return array;
}

void *gb_append(GArray *array, const void *item) {
    size_t size = g_array_get_element_size(array), end = array->len * size;
    g_array_set_size(array, array->len + 1);
    return item ? memcpy(array->data + end, item, size) : array->data + end;
}

GPtrArray *gb_new_memory(void) {
    return g_ptr_array_new_with_free_func(g_free);
}

void *gb_keep(GPtrArray *memory, void *allocation) {
    g_ptr_array_add(memory, allocation);
    return allocation;
}

char *gb_keep_text(GPtrArray *memory, const char *format, ...) {
    return gb_keep(memory, GB_FORMATTED(format));
}

void gb_keep_texts(GPtrArray *memory, const char *const *texts) {
    for (; texts && *texts; texts++)
        gb_keep(memory, g_strdup(*texts));
}

/* Equal texts mostly come together, so the search starts at the end. */
size_t gb_text_index(GPtrArray *texts, const char *text) {
    for (size_t i = texts->len; i-- > 0;)
        if (strcmp(texts->pdata[i], text) == 0)
            return i;
    g_ptr_array_add(texts, (char *)text);
    return texts->len - 1;
}
