/* Strings for names and messages. */
#ifndef GB_BASE_TEXT_H
#define GB_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#include <glib.h>

#include <gpubench/status.h>

#include "base/list.h"

/* Both cut what does not fit in size bytes. */
void gb_copy_text(char *target, size_t size, const char *text);
void gb_append_text(char *target, size_t size, const char *format, ...) GB_PRINTF(3, 4);

/* The trimmed items, empty ones included, for g_strfreev. */
char **gb_split_commas(const char *text);

/* Whether such items, or a comma list, hold the name in any letter case, or "all", or are NULL. */
bool gb_names_allow(char *const *names, const char *name);
bool gb_list_allows(const char *list, const char *name);

/* For a list of char *. The first adds a copy, unless the list has that text. */
void gb_add_distinct_text(gb_list *texts, const char *text);
void gb_free_texts(gb_list *texts);

/* Returned by value, so that it can stand in a printf call. */
typedef struct {
    char text[32];
} gb_short_text;

gb_short_text gb_bytes_text(double bytes);       /* "1.5 GiB" */
gb_short_text gb_duration_text(double duration); /* nanoseconds, as "81.2 us" */

/* Fails with GB_BAD_INPUT: unknown WHAT "NAME", then the nearest of names or else all of them. */
gb_status gb_fail_unknown(const char *what, const char *name, const char *const *names,
                          size_t count);

#endif
