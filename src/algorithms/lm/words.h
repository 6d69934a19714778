/* A graph's text file, word by word. A # starts a comment, which runs to the end of its line. */
#ifndef LM_WORDS_H
#define LM_WORDS_H

#include "io/lines.h"

typedef struct {
    gb_lines lines;
    gb_line rest;     /* of the current line; its text is NULL at the end of the file */
    bool spans_lines; /* a value may be looked for on the following lines */
    int64_t comments; /* whole lines of them */
    char word[128];
} lm_words;

/* Moves on until the current line has a word left, or the file ends. */
gb_status lm_skip_blank_lines(lm_words *words);
bool lm_line_has_word(lm_words *words);

/* `what` completes "expected ...". */
gb_status lm_next_word(lm_words *words, const char *what);
gb_status lm_next_count(lm_words *words, const char *what, int64_t *count);
gb_status lm_next_reals(lm_words *words, const char *what, int count, double *values);

/* GB_BAD_INPUT, with the file's name and the line; 0 means the current one. */
#define lm_fail_at(words, line, ...)                                                               \
    gb_fail_at((words)->lines.stream->path, (line) ? (line) : (words)->lines.number, __VA_ARGS__)

#endif
