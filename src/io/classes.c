#include "io/classes.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "io/cell.h"
#include "io/excerpt.h"

typedef struct {
    int number;
    char spelling[48]; /* of a number, as the file first had it */
    char label[];
} known_class;

static const char missing[] = "where a class belongs; missing=skip leaves such rows out";

static known_class *class_at(const gb_classes *classes, size_t number) {
    return ((void **)classes->known.items)[number];
}

static const char *number_of(gb_classes *classes, const char *label, int *number) {
    if (!classes->index) {
        classes->known.item_size = sizeof(void *);
        classes->index = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    }
    known_class *known = g_hash_table_lookup(classes->index, label);
    if (!known) {
        if (classes->known.count == GB_MAX_CLASSES)
            return "which is one class more than the limit of 65536; name the column of classes "
                   "with label";
        size_t size = strlen(label) + 1;
        known = gb_new(1, sizeof *known + size);
        known->number = (int)classes->known.count;
        memcpy(known->label, label, size);
        gb_list_add(&classes->known, &known);
        g_hash_table_insert(classes->index, known->label, known);
    }
    *number = known->number;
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

static const char *class_of_spelling(gb_classes *classes, const char *cell, double value,
                                     int *number) {
    const char *fault = gb_classes_of_number(classes, value, number);
    if (fault)
        return fault;
    known_class *known = class_at(classes, *number);
    if (!*known->spelling)
        gb_copy_text(known->spelling, sizeof known->spelling, cell);
    classes->has_two_spellings |= strncmp(known->spelling, cell, sizeof known->spelling - 1) != 0;
    return NULL;
}

/* Among labels, these two are classes more often than gaps. */
bool gb_is_missing_class(const char *cell) {
    return gb_cell_is_gap(cell) && strcasecmp(cell, "none") != 0 && strcmp(cell, "-") != 0;
}

const char *gb_classes_of_cell(gb_classes *classes, const char *cell, int *number) {
    gb_number parsed;
    bool is_number = gb_cell_number(cell, GB_F64, &parsed) && !isinf(parsed.value);
    if (gb_is_missing_class(cell))
        return missing;
    classes->has_text |= !is_number;
    const char *fault = is_number ? class_of_spelling(classes, cell, parsed.value, number)
                                  : number_of(classes, cell, number);
    if (!fault && classes->has_text && classes->has_two_spellings)
        return "among labels of which some are text, and two spell one number, as 1.1 and 1.10 do; "
               "put a letter before each";
    return fault;
}

static const char *name_of(const gb_classes *classes, size_t number) {
    const known_class *known = class_at(classes, number);
    return *known->spelling ? known->spelling : known->label;
}

gb_status gb_classes_list(const gb_classes *classes, gb_input *names) {
    size_t size = 0;
    for (size_t i = 0; i < classes->known.count; i++)
        size += strlen(name_of(classes, i)) + 1;
    if (!names || size == 0)
        return GB_OK;
    if (gb_input_new(gb_vector(GB_U8, (int64_t)size), names))
        return gb_failure();
    char *next = names->array.data;
    for (size_t i = 0; i < classes->known.count; i++) {
        for (const char *name = name_of(classes, i); *name; name++)
            *next++ = (char)(*name == '\n' ? ' ' : *name);
        *next++ = '\n';
    }
    return GB_OK;
}

void gb_classes_describe(const gb_classes *classes, char note[GB_NOTE_SIZE]) {
    enum { MOST_LISTED = 4 };
    size_t count = classes->known.count;
    gb_append_text(note, GB_NOTE_SIZE, "%zu class%s (", count, count == 1 ? "" : "es");
    for (size_t i = 0; i < count && i < MOST_LISTED; i++)
        gb_append_text(note, GB_NOTE_SIZE, "%s\"%s\"", i ? ", " : "",
                       gb_excerpt_of(name_of(classes, i)).text);
    gb_append_text(note, GB_NOTE_SIZE, "%s)", count > MOST_LISTED ? "..." : "");
}

void gb_classes_free(gb_classes *classes) {
    gb_list_free(&classes->known);
    g_clear_pointer(&classes->index, g_hash_table_unref);
}
