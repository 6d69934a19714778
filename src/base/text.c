#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *gb_format(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        abort();
    return text;
}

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

gb_list gb_split_commas(const char *text) {
    gb_list texts = {.item_size = sizeof(char *)};
    for (const char *start = text;;) {
        const char *comma = strchrnul(start, ',');
        const char *end = comma;
        while (start < end && isspace((unsigned char)*start))
            start++;
        while (end > start && isspace((unsigned char)end[-1]))
            end--;
        char *item = gb_format("%.*s", (int)(end - start), start);
        gb_list_add(&texts, &item);
        if (!*comma)
            return texts;
        start = comma + 1;
    }
}

void gb_free_texts(gb_list *texts) {
    for (size_t i = 0; i < texts->count; i++)
        free(((char **)texts->items)[i]);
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

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Edits between two names, ignoring case; swapping neighbours counts as one. */
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, LONGEST_NAME), cols = strnlen(b, LONGEST_NAME);
    size_t edits[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= cols; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            size_t changed = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            edits[i][j] =
                least(edits[i - 1][j - 1] + changed, least(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                edits[i][j] = least(edits[i][j], edits[i - 2][j - 2] + 1);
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
