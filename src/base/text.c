#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

char *gb_vformat(const char *format, va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    return text;
}

char *gb_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = gb_vformat(format, arguments);
    va_end(arguments);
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
    *(char **)gb_list_add(texts, NULL) = gb_format("%s", text);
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
