#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"

void gb_copy_text(char *target, size_t size, const char *text) {
    size_t length = strnlen(text, size - 1);
    memmove(target, text, length);
    target[length] = '\0';
}

void gb_append_text(char *target, size_t size, const char *format, ...) {
    size_t used = strlen(target);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(target + used, size - used, format, arguments);
    va_end(arguments);
}

char **gb_split_commas(const char *text) {
    /* GLib finds no item in an empty text. */
    char **items = g_strsplit(*text ? text : " ", ",", -1);
    for (char **item = items; *item; item++)
        g_strstrip(*item);
    return items;
}

bool gb_names_allow(char *const *names, const char *name) {
    for (char *const *each = names; each && *each; each++)
        if (strcasecmp(*each, name) == 0 || strcasecmp(*each, "all") == 0)
            return true;
    return !names;
}

bool gb_list_allows(const char *list, const char *name) {
    g_auto(GStrv) names = list ? gb_split_commas(list) : NULL;
    return gb_names_allow(names, name);
}

void gb_add_distinct_text(gb_list *texts, const char *text) {
    for (size_t i = 0; i < texts->count; i++)
        if (strcmp(((char **)texts->items)[i], text) == 0)
            return;
    *(char **)gb_list_add(texts, NULL) = g_strdup(text);
}

void gb_free_texts(gb_list *texts) {
    for (size_t i = 0; i < texts->count; i++)
        g_free(((char **)texts->items)[i]);
    gb_list_free(texts);
}

static gb_short_text scaled_text(double value, double step, const char *const *units) {
    int unit = 0;
    for (; value >= step && units[unit + 1]; unit++)
        value /= step;
    gb_short_text result;
    snprintf(result.text, sizeof result.text, value < 999.5 ? "%.3g %s" : "%.0f %s", value,
             units[unit]);
    return result;
}

gb_short_text gb_bytes_text(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL};
    return scaled_text(bytes, 1024, units);
}

gb_short_text gb_duration_text(double duration) {
    static const char *const units[] = {"ns", "us", "ms", "s", NULL};
    return scaled_text(duration, 1000, units);
}

enum { LONGEST_NAME = 64 };

/* Edits between two names, ignoring case; swapping neighbours counts as one. */
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, LONGEST_NAME), cols = strnlen(b, LONGEST_NAME);
    int64_t edits[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= cols; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = (int64_t)(i + j);
                continue;
            }
            bool changed = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            edits[i][j] =
                gb_min(edits[i - 1][j - 1] + changed, gb_min(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                edits[i][j] = gb_min(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    }
    return edits[rows][cols];
}

gb_status gb_fail_unknown(const char *what, const char *name, const char *const *names,
                          size_t count) {
    const char *nearest = NULL;
    size_t fewest = strlen(name) / 3 + 2;
    char choices[1024] = "";
    for (size_t i = 0; i < count; i++) {
        size_t edits = edit_distance(name, names[i]);
        if (edits < fewest && edits < strlen(name) + (edits == 0)) {
            fewest = edits;
            nearest = names[i];
        }
        gb_append_text(choices, sizeof choices, "%s%s", i ? ", " : "", names[i]);
    }
    if (nearest)
        return gb_fail(GB_BAD_INPUT, "unknown %s \"%s\"; did you mean \"%s\"?", what, name,
                       nearest);
    if (count == 0)
        return gb_fail(GB_BAD_INPUT, "unknown %s \"%s\"", what, name);
    return gb_fail(GB_BAD_INPUT, "unknown %s \"%s\"; the choices are %s", what, name, choices);
}
