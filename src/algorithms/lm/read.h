/* What the readers of BAL and g2o share. They go word by word, and a # starts a comment, which runs
 * to the end of its line. */
#ifndef LM_READ_H
#define LM_READ_H

#include "algorithms/lm/lm.h"
#include "algorithms/lm/tags.h"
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

typedef struct {
    gb_case *problem;
    lm_words words;
    gb_input factor_lines; /* int64, for messages */
    bool has_f32_states;
    char *note;
    int64_t mended; /* information matrices */
    const lm_tag *worded_tag;
    char what[64]; /* its values, for messages */
} lm_reader;

/* Fills the inputs, and sets the parameters that a file brings. */
gb_status lm_read_g2o(lm_reader *reader);

/* Also refuses a value that the state type cannot hold. */
gb_status lm_read_state(lm_reader *reader, const char *what, int size, double *state);

/* Makes room for that row in an input of this shape, which it starts if need be. NULL on failure.
 */
void *lm_grow_to(gb_input *input, gb_type type, int64_t columns, int64_t row);

void lm_set_problem(gb_values *params, const char *name);

#endif
