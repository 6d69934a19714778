/* Strings for names and messages. */
#ifndef GB_BASE_TEXT_H
#define GB_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <glib.h>

#include <gpubench/device_info.h>

#include "base/alloc.h"

/* Both cut what does not fit in size bytes. */
void gb_copy_text(char *target, size_t size, const char *text);
void gb_append_text(char *target, size_t size, const char *format, ...) GB_PRINTF(3, 4);

/* Texts that last as long as the process, for what a command prints once. Equal ones share their
 * memory. The second frees what it is given, which may be NULL. */
const char *gb_intern(const char *format, ...) GB_PRINTF(1, 2) __attribute__((returns_nonnull));
const char *gb_intern_owned(char *text);

/* The two with the separator between them, or the one that is not empty. */
const char *gb_join(const char *first, const char *separator, const char *second);

/* The trimmed items, empty ones included, for g_strfreev. */
char **gb_split_commas(const char *text);

/* Whether such items, or a comma list, hold the name in any letter case, or "all", or are NULL. */
bool gb_names_allow(char *const *names, const char *name);
bool gb_list_allows(const char *list, const char *name);

/* Adds a copy to an array from gb_new_memory, unless that has the text. */
void gb_add_distinct_text(GPtrArray *texts, const char *text);

/* Returned by value, so that it can stand in a printf call. */
typedef struct {
    char text[32];
} gb_short_text;

gb_short_text gb_format_short(const char *format, ...) GB_PRINTF(1, 2);
gb_short_text gb_bytes_text(double bytes);       /* "1.5 GiB" */
gb_short_text gb_duration_text(double duration); /* nanoseconds, as "81.2 us" */

static inline const char *gb_plural(size_t count) {
    return count == 1 ? "" : "s";
}

/* "1 row" or "3 rows". */
gb_short_text gb_counted(int64_t count, const char *noun);

/* Fails with GB_BAD_INPUT: unknown WHAT "NAME", then the nearest of names or else all of them. */
gb_status gb_fail_unknown(const char *what, const char *name, const char *const *names,
                          size_t count);

/* Finds a name, in any letter case, in an array of names or of structs that start with one; or else
 * fails in that way. */
#define GB_CHOOSE(what, name, table, index)                                                        \
    gb_choose(what, name, table, G_N_ELEMENTS(table), sizeof *(table), index)
gb_status gb_choose(const char *what, const char *name, const void *table, size_t count,
                    size_t row_size, int *index);

/* ---- Words for a POSIX shell ---- */

/* The words, which end with NULL, each quoted if it needs that. The caller frees the line, and
 * g_shell_parse_argv splits it again. */
char *gb_shell_words(const char *const *words);

#define GB_SHELL_WORDS(...) gb_shell_words((const char *const[]){__VA_ARGS__, NULL})
#define GB_QUOTED(...) gb_intern_owned(GB_SHELL_WORDS(__VA_ARGS__)) /* the same, interned */

/* What a name in --device selects, among a machine's devices and stored results alike: "all",
 * "opencl", "opencl:1" or "opencl:pocl". A backend's only device is also its 0. */
bool gb_selects_device(const char *wanted, const gb_device_info *device);

#endif
