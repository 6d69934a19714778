/* Pose graphs in g2o's and TORO's formats. Lines may come in any order, so ids are looked up once
 * all have been read. With no vertex lines, the vertices are the ids that the factors name.
 *
 * A factor ends with the upper triangle of W, row by row; TORO's order in the plane is xx xy yy tt
 * xt yt. TORO's poses in space have roll, pitch and yaw. Their W is the identity if it is left out,
 * and its angles are taken as twice the quaternion's vector part. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "algorithms/lm/poses.h"
#include "algorithms/lm/read.h"
#include "base/alloc.h"
#include "base/text.h"
#include "io/lines.h"
#include "lm/information.h"

/* ---- The numbers on a line, as a pose and its information ---- */

enum { LONGEST_TRIANGLE = LM_MOST_RESIDUALS * (LM_MOST_RESIDUALS + 1) / 2 };

static int triangle_of(int side) {
    return side * (side + 1) / 2;
}

/* Printing can leave a singular W slightly indefinite. This adds the least to its diagonal that
 * mends it, up to the error of four significant digits or six decimals. */
static bool mend_information(double *information, int side) {
    double mended[LONGEST_TRIANGLE], root[LONGEST_TRIANGLE], reach[LM_MOST_RESIDUALS] = {0};
    for (int i = 0; i < side; i++)
        for (int j = i; j < side; j++)
            if (information[lm_upper_at(side, i, j)] != 0)
                reach[i] = reach[j] = 0x1p-9;
    memcpy(mended, information, triangle_of(side) * sizeof *mended);
    for (int exponent = -40; exponent <= -10; exponent++) {
        for (int i = 0; i < side; i++) {
            int at = lm_upper_at(side, i, i);
            mended[at] = information[at] + ldexp(information[at] + reach[i], exponent);
        }
        if (lm_information_root(mended, side, root)) {
            memcpy(information, mended, triangle_of(side) * sizeof *mended);
            return true;
        }
    }
    return false;
}

static gb_status read_information(lm_reader *reader, const lm_tag *tag, const char *what,
                                  double *information) {
    lm_words *words = &reader->words;
    int side = tag->weighed;
    bool is_permuted = tag->is_toro && tag->problem == LM_SE2;
    double given[LONGEST_TRIANGLE] = {0}, root[LONGEST_TRIANGLE];
    if (tag->is_toro && !is_permuted && !lm_line_has_word(words))
        for (int i = 0; i < side; i++)
            given[lm_upper_at(side, i, i)] = 1;
    else if (lm_next_reals(words, what, triangle_of(side), given))
        return gb_failure();
    if (is_permuted)
        memcpy(given, (double[]){given[0], given[1], given[4], given[2], given[5], given[3]},
               6 * sizeof *given);
    if (!lm_line_has_word(words) && !lm_information_root(given, side, root)) {
        if (!mend_information(given, side))
            return lm_fail_at(
                words, 0, "the information matrix is not positive semi-definite; it is read as %s",
                is_permuted ? "TORO's xx xy yy tt xt yt" : "its upper triangle, row by row");
        reader->mended++;
    }
    /* TORO weighs angles, which are twice a quaternion's vector part while they are small. */
    int residuals = tag->problem == LM_SE2 ? 3 : 6, turning = tag->is_toro ? 3 : residuals;
    for (int i = 0; i < side; i++)
        for (int j = i; j < side; j++)
            information[lm_upper_at(residuals, i, j)] =
                ldexp(given[lm_upper_at(side, i, j)], (i >= turning) + (j >= turning));
    return GB_OK;
}

/* The rest of a pose graph's line, into a zeroed state or measurement. */
static gb_status read_values(lm_reader *reader, const lm_tag *tag, double *values) {
    lm_words *words = &reader->words;
    if (tag != reader->worded_tag && tag->weighed)
        snprintf(reader->what, sizeof reader->what, "an edge's %d values and %d of information",
                 tag->values, triangle_of(tag->weighed));
    else if (tag != reader->worded_tag)
        snprintf(reader->what, sizeof reader->what, "a %s's %d values",
                 tag->is_of_landmark ? "landmark" : "pose", tag->values);
    reader->worded_tag = tag;
    if (tag->weighed ? lm_next_reals(words, reader->what, tag->values, values)
                     : lm_read_state(reader, reader->what, tag->values, values))
        return gb_failure();
    if (tag->problem == LM_SE3 && tag->is_toro)
        lm_pose_of_angles(values);
    if (tag->problem == LM_SE3 && !lm_normalize_pose(values))
        return lm_fail_at(words, 0, "the quaternion's length is nowhere near 1");
    if (tag->weighed &&
        read_information(reader, tag, reader->what, values + (tag->problem == LM_SE2 ? 3 : 7)))
        return gb_failure();
    if (lm_line_has_word(words))
        return lm_fail_at(words, 0, "the line has more than %s", reader->what);
    return GB_OK;
}

/* ---- The lines ---- */

enum { NAMED_TAGS = 6 };

typedef struct {
    int64_t id, line;
} mention;

typedef struct {
    mention named;
    double state[3];
} landmark;

typedef struct {
    int64_t ids[2], is_of_landmark;
} edge_ends;

typedef struct {
    lm_reader *reader;
    lm_words *words;
    gb_input *inputs;
    lm_layout layout; /* has no sets until a tag has named the problem */
    bool is_toro;
    int64_t vertices, poses, edges, priors;
    gb_input vertex_lines, ends;     /* int64, and edge_ends */
    GArray *landmarks;               /* until they follow the poses */
    GArray *fixed;                   /* mention */
    GArray *offsets, *offset_priors; /* mention: those that are not the identity, and all uses */
    int32_t *rows;                   /* by rank */
    int64_t skipped_lines;
    int skipped_tags; /* one more if there are others */
    char skipped[NAMED_TAGS][32];
} g2o;

static gb_status choose_problem(g2o *self, lm_problem problem) {
    if (self->layout.sets && self->layout.problem != problem)
        return lm_fail_at(self->words, 0, "%s cannot follow poses in %s", self->words->word,
                          problem == LM_SE2 ? "space" : "the plane");
    if (!self->layout.sets) {
        lm_set_problem(&self->reader->problem->params, problem == LM_SE2 ? "se2" : "se3");
        self->layout = lm_shape_of(&self->reader->problem->params);
    }
    return GB_OK;
}

static double *state_of(const g2o *self, int64_t row) {
    return (double *)self->inputs[LM_STATES].array.data + row * self->layout.size[0];
}

static gb_status add_vertex(g2o *self, int64_t id, int64_t line) {
    int64_t row = self->vertices++;
    if (row == LM_MOST_VERTICES)
        return lm_fail_at(self->words, line, "a graph may have %d vertices", LM_MOST_VERTICES);
    lm_vertex_row *vertex = lm_grow_to(&self->inputs[LM_VERTICES], GB_I64, 2, row);
    int64_t *its_line = lm_grow_to(&self->vertex_lines, GB_I64, 1, row);
    if (!vertex || !its_line ||
        !lm_grow_to(&self->inputs[LM_STATES], GB_F64, 1, (row + 1) * self->layout.size[0]))
        return gb_failure();
    vertex->id = id;
    *its_line = line;
    return GB_OK;
}

static gb_status read_vertex(g2o *self, const lm_tag *tag) {
    mention named = {.line = self->words->lines.number};
    if (lm_next_count(self->words, "a vertex's id", &named.id))
        return gb_failure();
    if (tag->is_of_landmark) {
        if (self->landmarks->len == LM_MOST_VERTICES)
            return lm_fail_at(self->words, 0, "a graph may have %d vertices", LM_MOST_VERTICES);
        landmark *added = gb_append(self->landmarks, &(landmark){.named = named});
        return read_values(self->reader, tag, added->state);
    }
    if (add_vertex(self, named.id, named.line))
        return gb_failure();
    return read_values(self->reader, tag, state_of(self, self->vertices - 1));
}

static gb_status read_ends(g2o *self, const lm_tag *tag, int64_t *ids) {
    lm_words *words = self->words;
    if (tag->role == LM_EDGE_LINE) {
        if (lm_next_count(words, "an edge's first vertex", &ids[0]) ||
            lm_next_count(words, "an edge's second vertex", &ids[1]))
            return gb_failure();
        return ids[0] == ids[1]
                   ? lm_fail_at(words, 0, "the edge joins vertex %" PRId64 " to itself", ids[0])
                   : GB_OK;
    }
    mention offset = {.line = words->lines.number};
    if (lm_next_count(words, "a prior's vertex", &ids[0]) ||
        (tag->has_offset && lm_next_count(words, "the id of a prior's offset", &offset.id)))
        return gb_failure();
    if (tag->has_offset)
        gb_append(self->offset_priors, &offset);
    ids[1] = ids[0];
    self->priors++;
    return GB_OK;
}

static gb_status read_factor(g2o *self, const lm_tag *tag) {
    int64_t edge = self->edges++;
    if (edge == LM_MOST_FACTORS)
        return lm_fail_at(self->words, 0, "a graph may have %d edges", LM_MOST_FACTORS);
    edge_ends *ends = lm_grow_to(&self->ends, GB_I64, 3, edge);
    int64_t *line = lm_grow_to(&self->reader->factor_lines, GB_I64, 1, edge);
    double *values =
        lm_grow_to(&self->inputs[LM_MEASUREMENTS], GB_F64, self->layout.measurement_size, edge);
    if (!ends || !line || !values || read_ends(self, tag, ends->ids))
        return gb_failure();
    *line = self->words->lines.number;
    ends->is_of_landmark = tag->is_of_landmark;
    return read_values(self->reader, tag, values);
}

static gb_status read_fix(g2o *self) {
    do {
        mention named = {.line = self->words->lines.number};
        if (lm_next_count(self->words, "a vertex's id", &named.id))
            return gb_failure();
        gb_append(self->fixed, &named);
    } while (lm_line_has_word(self->words));
    return GB_OK;
}

static gb_status note_offset(g2o *self) {
    mention named = {.line = self->words->lines.number};
    double pose[7];
    if (lm_next_count(self->words, "an offset's id", &named.id) ||
        lm_next_reals(self->words, "an offset's 7 values", 7, pose))
        return gb_failure();
    if (pose[0] || pose[1] || pose[2] || pose[3] || pose[4] || pose[5])
        gb_append(self->offsets, &named);
    return GB_OK;
}

static gb_status skip_line(g2o *self) {
    char tag[sizeof *self->skipped];
    gb_copy_text(tag, sizeof tag, gb_excerpt_of(self->words->word).text);
    int known = 0;
    while (known < self->skipped_tags && known < NAMED_TAGS &&
           strcasecmp(self->skipped[known], tag) != 0)
        known++;
    if (known == self->skipped_tags && self->skipped_tags++ < NAMED_TAGS)
        memcpy(self->skipped[known], tag, sizeof tag);
    self->skipped_lines++;
    if (strcasecmp(tag, "PARAMS_SE3OFFSET") == 0 && note_offset(self))
        return gb_failure();
    self->words->rest.length = 0;
    return GB_OK;
}

static gb_status read_line(g2o *self) {
    lm_words *words = self->words;
    if (lm_next_word(words, "a g2o tag"))
        return gb_failure();
    const lm_tag *tag = lm_tag_named(words->word);
    if (tag) {
        self->is_toro |= tag->is_toro;
        if (choose_problem(self, tag->problem))
            return gb_failure();
        return tag->role == LM_VERTEX_LINE ? read_vertex(self, tag) : read_factor(self, tag);
    }
    if (strcasecmp(words->word, "FIX") == 0)
        return read_fix(self);
    if (lm_is_skipped_tag(words->word))
        return skip_line(self);
    char known[256] = "";
    for (tag = lm_tags; tag->name; tag++)
        gb_append_text(known, sizeof known, "%s%s", tag == lm_tags ? "" : ", ", tag->name);
    return lm_fail_at(words, 0,
                      "unknown g2o tag \"%s\", which may add a factor; known are %s and FIX",
                      gb_excerpt_of(words->word).text, known);
}

static int64_t edge_line(const g2o *self, int64_t edge) {
    return ((const int64_t *)self->reader->factor_lines.array.data)[edge];
}

static bool names_landmark(const edge_ends *edge, int64_t end) {
    return edge->is_of_landmark && edge->ids[end] == edge->ids[1];
}

/* Without vertex lines, the vertices are the ids that the edges name, in ascending order. */
static gb_status add_mentioned_vertices(g2o *self) {
    const edge_ends *edges = self->ends.array.data;
    lm_vertex_row *mentions = gb_new(2 * self->edges, sizeof *mentions);
    int32_t *order = gb_new(2 * self->edges, sizeof *order);
    for (int64_t i = 0; i < 2 * self->edges; i++)
        mentions[i].id = edges[i / 2].ids[i % 2];
    lm_sort_by_id(mentions, 2 * self->edges, order);
    gb_status status = GB_OK;
    for (int64_t i = 0; i < 2 * self->edges && !status; i++) {
        mention named = {mentions[order[i]].id, edge_line(self, order[i] / 2)};
        if (i > 0 && named.id == mentions[order[i - 1]].id)
            continue;
        if (names_landmark(&edges[order[i] / 2], order[i] % 2))
            gb_append(self->landmarks, &(landmark){.named = named});
        else
            status = add_vertex(self, named.id, named.line);
    }
    free(order);
    free(mentions);
    return status;
}

static gb_status append_landmarks(g2o *self) {
    self->poses = self->vertices;
    if (self->poses == 0)
        return lm_fail_at(self->words, 0, "the graph has landmarks, but no pose");
    GB_EACH_IN (const landmark, next, self->landmarks) {
        if (add_vertex(self, next->named.id, next->named.line))
            return gb_failure();
        memcpy(state_of(self, self->vertices - 1), next->state, sizeof next->state);
    }
    return GB_OK;
}

static gb_status find_row(const g2o *self, mention named, int32_t *row) {
    const lm_vertex_row *vertices = self->inputs[LM_VERTICES].array.data;
    int64_t rank = lm_rank_of_id(vertices, self->rows, self->vertices, named.id);
    if (rank == self->vertices || vertices[self->rows[rank]].id != named.id)
        return lm_fail_at(self->words, named.line,
                          "vertex %" PRId64 " is out of range: no line defines it", named.id);
    *row = self->rows[rank];
    return GB_OK;
}

static gb_status look_up_ids(g2o *self) {
    lm_vertex_row *vertices = self->inputs[LM_VERTICES].array.data;
    const int64_t *lines = self->vertex_lines.array.data;
    const edge_ends *edges = self->ends.array.data;
    int32_t *rows = self->rows = gb_new(self->vertices, sizeof *rows);
    lm_sort_by_id(vertices, self->vertices, rows);
    for (int64_t rank = 1; rank < self->vertices; rank++)
        if (vertices[rows[rank]].id == vertices[rows[rank - 1]].id)
            return lm_fail_at(self->words, lines[rows[rank]],
                              "vertex %" PRId64 " was already defined on line %" PRId64,
                              vertices[rows[rank]].id, lines[rows[rank - 1]]);
    if (gb_input_new(gb_matrix(GB_I32, self->edges, 3), &self->inputs[LM_FACTORS]))
        return gb_failure();
    lm_factor_row *factors = self->inputs[LM_FACTORS].array.data;
    for (int64_t i = 0; i < 2 * self->edges; i++) {
        factors[i / 2].is_active = true;
        mention named = {edges[i / 2].ids[i % 2], edge_line(self, i / 2)};
        if (find_row(self, named, &factors[i / 2].ends[i % 2]))
            return gb_failure();
        bool is_landmark = factors[i / 2].ends[i % 2] >= self->poses;
        if (is_landmark != names_landmark(&edges[i / 2], i % 2))
            return lm_fail_at(self->words, named.line,
                              "vertex %" PRId64 " is a %s, where this tag takes a %s", named.id,
                              is_landmark ? "landmark" : "pose", is_landmark ? "pose" : "landmark");
    }
    GB_EACH_IN (const mention, named, self->fixed) {
        int32_t row = 0;
        if (find_row(self, *named, &row))
            return gb_failure();
        vertices[row].is_fixed = true;
    }
    return GB_OK;
}

static int by_id(const void *left, const void *right) {
    int64_t a = ((const mention *)left)->id, b = ((const mention *)right)->id;
    return (a > b) - (a < b);
}

static gb_status check_offsets(const g2o *self) {
    const GArray *offsets = self->offsets;
    if (offsets->len == 0)
        return GB_OK;
    qsort(offsets->data, offsets->len, sizeof(mention), by_id);
    GB_EACH_IN (const mention, prior, self->offset_priors) {
        const mention *offset = bsearch(prior, offsets->data, offsets->len, sizeof *prior, by_id);
        if (offset)
            return lm_fail_at(self->words, prior->line,
                              "a prior's offset must be the identity, and that of line %" PRId64
                              " is not",
                              offset->line);
    }
    return GB_OK;
}

static void describe(const g2o *self, bool has_states) {
    char *note = self->reader->note;
    int64_t landmarks = self->vertices - self->poses, mended = self->reader->mended;
    GB_NOTE(note, "%" PRId64 " poses", self->poses);
    if (landmarks)
        GB_NOTE(note, " and %s", gb_counted(landmarks, "landmark").text);
    GB_NOTE(note, " in %s%s, %" PRId64 " edges",
            self->layout.problem == LM_SE2 ? "the plane" : "space",
            has_states ? "" : " (placed along a spanning tree)", self->edges - self->priors);
    if (self->priors)
        GB_NOTE(note, ", %s", gb_counted(self->priors, "prior").text);
    if (mended)
        GB_NOTE(note, "; mended %" PRId64 " information %s that rounding had left indefinite",
                mended, mended == 1 ? "matrix" : "matrices");
    if (self->skipped_lines)
        GB_NOTE(note, "; skipped %s with no factor:", gb_counted(self->skipped_lines, "line").text);
    for (int i = 0; i < self->skipped_tags; i++)
        GB_NOTE(note, "%s %s", i ? "," : "", i < NAMED_TAGS ? self->skipped[i] : "others");
    GB_NOTE(note, "; %s", self->is_toro ? "TORO" : "g2o");
}

static gb_status read_lines(g2o *self) {
    while (self->words->rest.text)
        if (read_line(self) || lm_skip_blank_lines(self->words))
            return gb_failure();
    if (self->edges == 0)
        return lm_fail_at(self->words, 0, "the file ends without an edge; is it cut short?");
    bool has_states = self->vertices > 0 || self->landmarks->len > 0;
    if ((!has_states && add_mentioned_vertices(self)) || append_landmarks(self) ||
        look_up_ids(self) || check_offsets(self))
        return gb_failure();
    gb_case *problem = self->reader->problem;
    gb_set_int(&problem->params, "poses", self->poses);
    gb_set_int(&problem->params, "landmarks", self->vertices - self->poses);
    gb_set_int(&problem->params, "factors", self->edges);
    if (!has_states)
        lm_place_along_tree(problem);
    describe(self, has_states);
    return GB_OK;
}

gb_status lm_read_g2o(lm_reader *reader) {
    g_autoptr(GArray) landmarks = GB_ARRAY_OF(landmark), fixed = GB_ARRAY_OF(mention),
                      offsets = GB_ARRAY_OF(mention), offset_priors = GB_ARRAY_OF(mention);
    g2o self = {reader,  &reader->words, reader->problem->inputs, .landmarks = landmarks, fixed,
                offsets, offset_priors};
    gb_status status = read_lines(&self);
    free(self.rows);
    gb_input_free(&self.ends);
    gb_input_free(&self.vertex_lines);
    return status;
}
