#include "gate/expect.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"

enum { LARGEST_FILE = 1 << 20 };

/* Drops a comment, and leaves single spaces between words. */
static void tidy(char *line) {
    char *end = line;
    for (const char *at = line; *at; at++) {
        bool follows_space = end == line || end[-1] == ' ';
        if (*at == '#' && follows_space)
            break;
        if (!isspace((unsigned char)*at))
            *end++ = *at;
        else if (!follows_space)
            *end++ = ' ';
    }
    end[end > line && end[-1] == ' ' ? -1 : 0] = '\0';
}

gb_status gb_read_expectations(const char *path, gb_list *patterns) {
    char *text = NULL;
    size_t size = 0;
    if (gb_read_file(path, LARGEST_FILE, &text, &size))
        return gb_failure();
    gb_status status =
        strlen(text) < size ? gb_fail(GB_BAD_INPUT, "%s is not UTF-8 text", path) : GB_OK;
    char *rest = text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    while (rest && !status) {
        char *line = strsep(&rest, "\r\n");
        tidy(line);
        if (*line)
            *(char **)gb_list_add(patterns, NULL) = gb_format("%s", line);
    }
    free(text);
    return status;
}

bool gb_is_expected_by(const char *pattern, const json_t *row) {
    static const char *const columns[] = {"name", "variant", "device"};
    char words[4096] = "";
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
        gb_append_text(words, sizeof words, "%s%s", i ? " " : "", gb_fetched_text(row, columns[i]));
        if (strcmp(pattern, words) == 0 || fnmatch(pattern, words, 0) == 0)
            return true;
    }
    return false;
}
