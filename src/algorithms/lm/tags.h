/* The kinds of line in g2o's and TORO's files. Each vertex becomes a pose and each factor an edge:
 * values that a kind lacks are zero, and have no weight. */
#ifndef LM_TAGS_H
#define LM_TAGS_H

#include "reference/lm.h"

typedef enum { LM_VERTEX_LINE, LM_EDGE_LINE, LM_PRIOR_LINE } lm_line_role;

typedef struct {
    const char *name; /* NULL ends the table */
    lm_problem problem;
    lm_line_role role;
    int values, weighed; /* of a state or measurement, and the side of W */
    bool is_of_landmark; /* the vertex that its last id names */
    bool has_offset;     /* the id of a PARAMS_SE3OFFSET follows the vertex's */
    bool is_toro; /* a rotation in space is roll, pitch and yaw; W in the plane is permuted */
} lm_tag;

/* Of those that fit a vertex or a factor, the first loses nothing. */
extern const lm_tag lm_tags[];

/* In any letter case. NULL for an unknown one. */
const lm_tag *lm_tag_named(const char *name);

/* Whether an unknown tag is one of those that add no factor. */
bool lm_is_skipped_tag(const char *name);

#endif
