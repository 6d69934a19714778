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

/* The length of "VERDICT: " at the pattern's start, or 0. */
static size_t prefix_length(const char *pattern, gb_outcome outcome) {
    size_t length = strlen(gb_outcome_name(outcome));
    return strncmp(pattern, gb_outcome_name(outcome), length) == 0 &&
                   strncmp(pattern + length, ": ", 2) == 0
               ? length + 2
               : 0;
}

static const char *glob_of(const char *pattern) {
    size_t length = 0;
    for (gb_outcome outcome = GB_SAME; outcome < GB_OUTCOME_COUNT; outcome++)
        length += prefix_length(pattern, outcome);
    return pattern + length;
}

bool gb_excuses(const char *pattern, gb_outcome outcome) {
    return glob_of(pattern) == pattern || prefix_length(pattern, outcome);
}

bool gb_is_expected_by(const char *pattern, const json_t *row) {
    pattern = glob_of(pattern);
    static const char *const columns[] = {"name", "variant", "device"};
    char words[4096] = "";
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
        gb_append_text(words, sizeof words, "%s%s", i ? " " : "", gb_fetched_text(row, columns[i]));
        if (strcmp(pattern, words) == 0 || fnmatch(pattern, words, 0) == 0)
            return true;
    }
    return false;
}
