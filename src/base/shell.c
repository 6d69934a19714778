#include "base/shell.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static void write_quoted(FILE *out, const char *word) {
    static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                   "0123456789_-+=.,:/@%";
    if (*word && word[strspn(word, harmless)] == '\0') {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", out);
        else
            fputc(*word, out);
    }
    fputc('\'', out);
}

char *gb_shell_words(const char *const *words) {
    char *line = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&line, &size);
    for (size_t i = 0; words[i]; i++) {
        fputs(i ? " " : "", out);
        write_quoted(out, words[i]);
    }
    fclose(out);
    return line;
}

gb_list gb_split_shell_words(const char *line) {
    gb_list words = {.item_size = sizeof(char *)};
    for (; *line; line += *line == ' ') {
        char *word = gb_new(strlen(line) + 1, 1), *end = word;
        for (bool is_quoted = false; *line && (is_quoted || *line != ' '); line++) {
            if (*line == '\'')
                is_quoted = !is_quoted;
            else if (*line == '\\' && !is_quoted && line[1])
                *end++ = *++line;
            else
                *end++ = *line;
        }
        gb_list_add(&words, &word);
    }
    return words;
}
