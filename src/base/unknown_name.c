/* The message for a name that is not known, with the nearest one that is. */
#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"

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
            edits[i][j] = gb_least(edits[i - 1][j - 1] + changed,
                                   gb_least(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                edits[i][j] = gb_least(edits[i][j], edits[i - 2][j - 2] + 1);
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
