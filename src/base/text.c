#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include <glib.h>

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

/* GLib's own takes memory with the square of their number. */
const char *gb_intern_owned(char *text) {
    static GStringChunk *texts;
    static GMutex lock;
    g_mutex_lock(&lock);
    texts = texts ? texts : g_string_chunk_new(1 << 16);
    const char *kept = text ? g_string_chunk_insert_const(texts, text) : NULL;
    g_mutex_unlock(&lock);
    g_free(text);
    return kept;
}

const char *gb_intern(const char *format, ...) {
    return gb_intern_owned(GB_FORMATTED(format));
}

const char *gb_join(const char *first, const char *separator, const char *second) {
    return gb_intern("%s%s%s", first, *first && *second ? separator : "", second);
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

void gb_add_distinct_text(GPtrArray *texts, const char *text) {
    if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
        g_ptr_array_add(texts, g_strdup(text));
}

gb_short_text gb_format_short(const char *format, ...) {
    gb_short_text result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

gb_short_text gb_counted(int64_t count, const char *noun) {
    return gb_format_short("%" PRId64 " %s%s", count, noun, gb_plural(count));
}

static gb_short_text scaled_text(double value, double step, const char *const *units) {
    int unit = 0;
    for (; value >= step && units[unit + 1]; unit++)
        value /= step;
    return gb_format_short(value < 999.5 ? "%.3g %s" : "%.0f %s", value, units[unit]);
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

gb_status gb_choose(const char *what, const char *name, const void *table, size_t count,
                    size_t row_size, int *index) {
    g_autofree const char **names = gb_new(count, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        names[i] = *(const char *const *)((const char *)table + i * row_size);
        if (strcasecmp(name, names[i]) == 0) {
            *index = (int)i;
            return GB_OK;
        }
    }
    return gb_fail_unknown(what, name, names, count);
}

char *gb_shell_words(const char *const *words) {
    static const char harmless[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,:/@%";
    GString *line = g_string_new("");
    for (size_t i = 0; words[i]; i++) {
        bool is_plain = *words[i] && words[i][strspn(words[i], harmless)] == '\0';
        g_autofree char *quoted = g_shell_quote(words[i]);
        g_string_append_printf(line, "%s%s", i ? " " : "", is_plain ? words[i] : quoted);
    }
    return g_string_free(line, false);
}

bool gb_selects_device(const char *wanted, const gb_device_info *device) {
    size_t length = strlen(device->backend);
    if (strcmp(wanted, "all") == 0 || strcmp(wanted, device->backend) == 0 ||
        strcmp(wanted, device->id) == 0)
        return true;
    if (strncmp(wanted, device->backend, length) != 0 || wanted[length] != ':')
        return false;
    const char *part = wanted + length + 1;
    if (!part[strspn(part, "0123456789")])
        return strcmp(part, "0") == 0 && strcmp(device->id, device->backend) == 0;
    return strcasestr(device->name, part) || strcasestr(device->platform, part) ||
           strcasestr(device->vendor, part);
}
