/* Suite files, read as written. plan.c gives the keys their meaning. */
#ifndef GB_PLAN_SUITE_H
#define GB_PLAN_SUITE_H

#include <gpubench/status.h>

#include "base/list.h"

typedef struct {
    char *key, *value;
    char *where; /* "FILE:LINE", or the option that gave it */
} gb_entry;

typedef struct {
    char *suite; /* a shipped one's name, or the file */
    char *title, *where;
    char *folder;    /* that relative paths start from */
    gb_list entries; /* gb_entry */
} gb_section;

/* Appends the gb_section of a shipped suite, of "all" of them, or of a file. */
gb_status gb_suite_read(const char *name, gb_list *sections);
void gb_sections_free(gb_list *sections);

/* The names of the shipped suites, as char *. */
gb_list gb_shipped_suites(void);

void gb_entries_add(gb_list *entries, const char *key, const char *value, const char *where);
void gb_entries_free(gb_list *entries);

/* NULL if there is none. Keys match in any letter case. */
const gb_entry *gb_entry_named(const gb_list *entries, const char *key);

#endif
