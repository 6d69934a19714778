#include "base/list.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *required(void *memory) {
    if (!memory) {
        fputs("gpubench: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *gb_new(size_t count, size_t size) {
    return required(calloc(count ? count : 1, size));
}

void *gb_list_add(gb_list *list, const void *item) {
    if (list->count == list->capacity) {
        list->capacity = list->capacity ? 2 * list->capacity : 8;
        list->items = required(reallocarray(list->items, list->capacity, list->item_size));
    }
    void *slot = (char *)list->items + list->count++ * list->item_size;
    return item ? memcpy(slot, item, list->item_size) : memset(slot, 0, list->item_size);
}

void gb_list_free(gb_list *list) {
    free(list->items);
    *list = (gb_list){.item_size = list->item_size};
}
