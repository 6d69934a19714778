/* What the readers of the two formats share. */
#ifndef LM_READ_H
#define LM_READ_H

#include "algorithms/lm/lm.h"
#include "algorithms/lm/tags.h"
#include "algorithms/lm/words.h"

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

/* Both fill the inputs, and set the parameters that a file brings. */
gb_status lm_read_bal(lm_reader *reader);
gb_status lm_read_g2o(lm_reader *reader);

/* Also refuses a value that the state type cannot hold. */
gb_status lm_read_state(lm_reader *reader, const char *what, int size, double *state);

/* The rest of a pose graph's line, into a zeroed state or measurement. */
gb_status lm_read_values(lm_reader *reader, const lm_tag *tag, double *values);

/* Makes room for that row in an input of this shape, which it starts if need be. NULL on failure.
 */
void *lm_grow_to(gb_input *input, gb_type type, int64_t columns, int64_t row);

void lm_set_problem(gb_values *params, const char *name);

#endif
