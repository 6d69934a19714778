#include "base/list.h"

#include <string.h>

#include <glib.h>

void *gb_new(size_t count, size_t size) {
    return g_malloc0_n(MAX(count, 1), MAX(size, 1));
}

void *gb_list_add(gb_list *list, const void *item) {
    if (list->count == list->capacity) {
        list->capacity = list->capacity ? 2 * list->capacity : 8;
        list->items = g_realloc_n(list->items, list->capacity, list->item_size);
    }
    void *slot = (char *)list->items + list->count++ * list->item_size;
    return item ? memcpy(slot, item, list->item_size) : memset(slot, 0, list->item_size);
}

void gb_list_free(gb_list *list) {
    g_free(list->items);
    *list = (gb_list){.item_size = list->item_size};
}
