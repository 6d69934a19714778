#include "base/shell.h"

#include <stdbool.h>
#include <string.h>

#include <glib.h>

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
