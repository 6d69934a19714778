/* A column of labels, whose classes are numbered in the order in which they first appear. */
#ifndef GB_IO_CLASSES_H
#define GB_IO_CLASSES_H

#include <glib.h>

#include <gpubench/input.h>

#include "base/list.h"

/* Start one as {0}. */
typedef struct {
    gb_list known;
    GHashTable *index;                /* owns them, by their labels */
    bool has_text, has_two_spellings; /* among the labels so far; and of one number */
} gb_classes;

/* These give NULL, or a clause that says why the label cannot be used. Numbers go by their value,
 * so that 1 and 1.0 are one class. */
const char *gb_classes_of_number(gb_classes *classes, double label, int *number);
const char *gb_classes_of_cell(gb_classes *classes, const char *cell, int *number);

bool gb_is_missing_class(const char *cell);

/* As a request's class_names, which may be NULL. */
gb_status gb_classes_list(const gb_classes *classes, gb_input *names);

/* Appends their count and the first few labels. */
void gb_classes_describe(const gb_classes *classes, char note[GB_NOTE_SIZE]);

void gb_classes_free(gb_classes *classes);

#endif
