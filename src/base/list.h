/* Small allocations, and a growing array of equal items. */
#ifndef GB_BASE_LIST_H
#define GB_BASE_LIST_H

#include <stddef.h>

/* Zeroed memory for bookkeeping; aborts when there is none. Sizes that users control go through
 * calls that return a status. */
void *gb_new(size_t count, size_t size) __attribute__((returns_nonnull, malloc));

/* Start one as {.item_size = sizeof(T)}. */
typedef struct {
    size_t item_size;
    size_t count, capacity;
    void *items;
} gb_list;

/* Appends a copy of item, or zeros for NULL. The result is valid until the next append. */
void *gb_list_add(gb_list *list, const void *item) __attribute__((returns_nonnull));

/* Leaves the list empty and ready for use. */
void gb_list_free(gb_list *list);

#endif
