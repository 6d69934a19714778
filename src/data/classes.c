#include "data/classes.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "data/cell.h"

typedef struct {
    int number;
    char label[];
} known_class;

static const char missing[] = "where a class belongs; mend or remove the row";

static known_class *class_at(const gb_classes *classes, size_t number) {
    return ((void **)classes->known.items)[number];
}

static const char *number_of(gb_classes *classes, const char *label, int *number) {
    if (classes->known.count == 0) {
        classes->known.item_size = sizeof(void *);
        if (!hcreate_r(2 * GB_MAX_CLASSES, &classes->index))
            return "but there is no memory to number the classes";
    }
    ENTRY *entry = NULL;
    if (!hsearch_r((ENTRY){.key = (char *)label}, FIND, &entry, &classes->index)) {
        if (classes->known.count == GB_MAX_CLASSES)
            return "which is one class more than the limit of 65536; name the column of classes "
                   "with label";
        size_t size = strlen(label) + 1;
        known_class *added = gb_new(1, sizeof *added + size);
        added->number = (int)classes->known.count;
        memcpy(added->label, label, size);
        gb_list_add(&classes->known, &added);
        hsearch_r((ENTRY){added->label, added}, ENTER, &entry, &classes->index);
    }
    *number = ((known_class *)entry->data)->number;
    return NULL;
}

const char *gb_classes_of_number(gb_classes *classes, double label, int *number) {
    if (isnan(label))
        return missing;
    if (fabs(label) >= 0x1p53)
        return "which is too large to tell from its neighbours; write such a class as text";
    char text[32];
    snprintf(text, sizeof text, "%.17g", label + 0.0);
    return number_of(classes, text, number);
}

const char *gb_classes_of_cell(gb_classes *classes, const char *cell, int *number) {
    gb_number parsed;
    if (gb_cell_number(cell, GB_F64, &parsed) && !isinf(parsed.value))
        return gb_classes_of_number(classes, parsed.value, number);
    /* Among labels, these two are classes more often than gaps. */
    if (gb_cell_is_missing(cell) && strcasecmp(cell, "none") != 0 && strcmp(cell, "-") != 0)
        return missing;
    return number_of(classes, cell, number);
}

void gb_classes_describe(const gb_classes *classes, char note[GB_NOTE_SIZE]) {
    enum { MOST_LISTED = 4 };
    size_t count = classes->known.count;
    gb_append_text(note, GB_NOTE_SIZE, "%zu class%s (", count, count == 1 ? "" : "es");
    for (size_t i = 0; i < count && i < MOST_LISTED; i++)
        gb_append_text(note, GB_NOTE_SIZE, "%s\"%s\"", i ? ", " : "",
                       gb_cell_excerpt(class_at(classes, i)->label).text);
    gb_append_text(note, GB_NOTE_SIZE, "%s)", count > MOST_LISTED ? "..." : "");
}

void gb_classes_free(gb_classes *classes) {
    for (size_t i = 0; i < classes->known.count; i++)
        free(class_at(classes, i));
    gb_list_free(&classes->known);
    hdestroy_r(&classes->index);
}
