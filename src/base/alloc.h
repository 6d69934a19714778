/* Small allocations, and what we add to GLib's arrays. */
#ifndef GB_BASE_ALLOC_H
#define GB_BASE_ALLOC_H

#include <stdbool.h>
#include <stddef.h>

#include <glib.h>

#include <gpubench/status.h>

/* Zeroed memory for bookkeeping; aborts when there is none. Sizes that users control go through
 * calls that return a status. */
void *gb_new(size_t count, size_t size) __attribute__((returns_nonnull, malloc));

#define GB_ARRAY_OF(type) g_array_new(false, true, sizeof(type))

/* The function frees what an item owns, when the item goes. */
#define GB_OWNING_ARRAY_OF(type, clear) gb_new_owning_array(sizeof(type), clear)
GArray *gb_new_owning_array(size_t item_size, GDestroyNotify clear);

/* Appends a copy of item, or zeros for NULL. The result is valid until the next append. */
void *gb_append(GArray *array, const void *item) __attribute__((returns_nonnull));

/* Loops with a pointer to each item of a C array, or of a GArray that does not grow meanwhile. */
// NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot have them.
#define GB_EACH(item, items, count)                                                                \
    for (__typeof__(*(items)) *item = (items); item != (items) + (count); item++)
#define GB_EACH_IN(type, item, array) GB_EACH (item, (type *)(array)->data, (array)->len)
// NOLINTEND(bugprone-macro-parentheses)

/* In a function like printf, the text that its arguments make. The caller frees it. */
#define GB_FORMATTED(format)                                                                       \
    __extension__({                                                                                \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        char *formatted = g_strdup_vprintf(format, arguments);                                     \
        va_end(arguments);                                                                         \
        formatted;                                                                                 \
    })

/* An array that frees what it is given: a list of texts, or memory that goes all at once. */
GPtrArray *gb_new_memory(void);
void *gb_keep(GPtrArray *memory, void *allocation);
char *gb_keep_text(GPtrArray *memory, const char *format, ...) GB_PRINTF(2, 3)
    __attribute__((returns_nonnull));
void gb_keep_texts(GPtrArray *memory, const char *const *texts); /* they end with NULL */

/* The text's place in an array of strings, to whose end it is added, uncopied, if it is new. */
size_t gb_text_index(GPtrArray *texts, const char *text);

#endif
