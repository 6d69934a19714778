/* g2o's pose graphs. Lines may come in any order, so ids are looked up once all have been read. */
#include "algorithms/lm/read.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "algorithms/lm/graph.h"
#include "algorithms/lm/poses.h"
#include "base/text.h"
#include "data/excerpt.h"

typedef struct {
    int64_t id, line;
} mention;

typedef struct {
    lm_reader *reader;
    lm_words *words;
    gb_input *inputs;
    lm_layout layout; /* has no sets until a tag has named the problem */
    int64_t vertices, edges;
    gb_input vertex_lines, end_ids; /* int64 */
    gb_list fixed;                  /* mention */
    int32_t *rows;                  /* by rank */
} g2o;

static gb_status choose_problem(g2o *self, lm_problem problem) {
    if (self->layout.sets && self->layout.problem != problem)
        return lm_fail_at(self->words, 0, "%s cannot follow poses in %s", self->words->word,
                          problem == LM_SE2 ? "space" : "the plane");
    if (!self->layout.sets) {
        lm_set_problem(&self->reader->problem->params, problem == LM_SE2 ? "se2" : "se3");
        self->layout = lm_layout_of(&self->reader->problem->params);
    }
    return GB_OK;
}

static gb_status check_pose(const g2o *self, double *pose) {
    if (self->layout.problem == LM_SE3 && !lm_normalize_pose(pose))
        return lm_fail_at(self->words, 0, "the quaternion's length is nowhere near 1");
    return GB_OK;
}

static double *state_of(const g2o *self, int64_t row) {
    return (double *)self->inputs[LM_STATES].array.data + row * self->layout.size[0];
}

static gb_status add_vertex(g2o *self, int64_t id, int64_t line) {
    int64_t row = self->vertices++;
    if (row == LM_MOST_VERTICES)
        return lm_fail_at(self->words, line, "a graph may have %d poses", LM_MOST_VERTICES);
    lm_vertex_row *vertex = lm_grow_to(&self->inputs[LM_VERTICES], GB_I64, 2, row);
    int64_t *its_line = lm_grow_to(&self->vertex_lines, GB_I64, 1, row);
    if (!vertex || !its_line ||
        !lm_grow_to(&self->inputs[LM_STATES], GB_F64, 1, (row + 1) * self->layout.size[0]))
        return gb_failure();
    vertex->id = id;
    *its_line = line;
    return GB_OK;
}

static gb_status read_vertex(g2o *self) {
    int64_t id = 0, row = self->vertices;
    const char *what = self->layout.problem == LM_SE2 ? "a pose's 3 values" : "a pose's 7 values";
    if (lm_next_count(self->words, "a vertex's id", &id) ||
        add_vertex(self, id, self->words->lines.number) ||
        lm_read_state(self->reader, what, self->layout.size[0], state_of(self, row)))
        return gb_failure();
    if (lm_line_has_word(self->words))
        return lm_fail_at(self->words, 0, "the line has more than %s", what);
    return check_pose(self, state_of(self, row));
}

static gb_status read_edge(g2o *self) {
    const lm_layout *layout = &self->layout;
    lm_words *words = self->words;
    int64_t edge = self->edges++;
    if (edge == LM_MOST_FACTORS)
        return lm_fail_at(words, 0, "a graph may have %d edges", LM_MOST_FACTORS);
    int64_t *ids = lm_grow_to(&self->end_ids, GB_I64, 2, edge);
    int64_t *line = lm_grow_to(&self->reader->factor_lines, GB_I64, 1, edge);
    double *values =
        lm_grow_to(&self->inputs[LM_MEASUREMENTS], GB_F64, layout->measurement_size, edge);
    const char *what = layout->problem == LM_SE2 ? "an edge's 3 values and 6 of information"
                                                 : "an edge's 7 values and 21 of information";
    if (!ids || !line || !values || lm_next_count(words, "an edge's first vertex", &ids[0]) ||
        lm_next_count(words, "an edge's second vertex", &ids[1]) ||
        lm_next_reals(words, what, layout->measurement_size, values) || check_pose(self, values))
        return gb_failure();
    *line = words->lines.number;
    if (lm_line_has_word(words))
        return lm_fail_at(words, 0, "the line has more than %s", what);
    if (ids[0] == ids[1])
        return lm_fail_at(words, 0, "the edge joins vertex %" PRId64 " to itself", ids[0]);
    double root[LM_LONGEST_MEASUREMENT];
    if (!lm_information_root(values + layout->measured, layout->residuals, root))
        return lm_fail_at(words, 0,
                          "the information matrix is not positive semi-definite; it is read as "
                          "its upper triangle, row by row");
    return GB_OK;
}

static gb_status read_fix(g2o *self) {
    do {
        mention named = {.line = self->words->lines.number};
        if (lm_next_count(self->words, "a vertex's id", &named.id))
            return gb_failure();
        gb_list_add(&self->fixed, &named);
    } while (lm_line_has_word(self->words));
    return GB_OK;
}

static gb_status read_line(g2o *self) {
    static const char *const tags[] = {"VERTEX_SE2", "EDGE_SE2", "VERTEX_SE3:QUAT",
                                       "EDGE_SE3:QUAT"};
    lm_words *words = self->words;
    if (lm_next_word(words, "a g2o tag"))
        return gb_failure();
    if (strcasecmp(words->word, "FIX") == 0)
        return read_fix(self);
    for (int i = 0; i < 4; i++) {
        if (strcasecmp(words->word, tags[i]) != 0)
            continue;
        if (choose_problem(self, i < 2 ? LM_SE2 : LM_SE3))
            return gb_failure();
        return i % 2 ? read_edge(self) : read_vertex(self);
    }
    return lm_fail_at(words, 0, "unknown g2o tag \"%s\"; known are %s, %s, %s, %s and FIX",
                      gb_excerpt_of(words->word).text, tags[0], tags[1], tags[2], tags[3]);
}

static int64_t edge_line(const g2o *self, int64_t edge) {
    return ((const int64_t *)self->reader->factor_lines.array.data)[edge];
}

/* Without vertex lines, the poses are the ids that the edges name, in ascending order. */
static gb_status add_mentioned_vertices(g2o *self) {
    const int64_t *ids = self->end_ids.array.data;
    lm_vertex_row *mentions = gb_new(2 * self->edges, sizeof *mentions);
    int32_t *order = gb_new(2 * self->edges, sizeof *order);
    for (int64_t i = 0; i < 2 * self->edges; i++)
        mentions[i].id = ids[i];
    lm_sort_by_id(mentions, 2 * self->edges, order);
    gb_status status = GB_OK;
    for (int64_t i = 0; i < 2 * self->edges && !status; i++)
        if (i == 0 || ids[order[i]] != ids[order[i - 1]])
            status = add_vertex(self, ids[order[i]], edge_line(self, order[i] / 2));
    free(order);
    free(mentions);
    return status;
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
    const int64_t *lines = self->vertex_lines.array.data, *ids = self->end_ids.array.data;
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
        if (find_row(self, (mention){ids[i], edge_line(self, i / 2)}, &factors[i / 2].ends[i % 2]))
            return gb_failure();
    }
    for (size_t i = 0; i < self->fixed.count; i++) {
        int32_t row = 0;
        if (find_row(self, ((mention *)self->fixed.items)[i], &row))
            return gb_failure();
        vertices[row].is_fixed = true;
    }
    return GB_OK;
}

/* Each pose follows from the latest earlier one that an edge joins it to, or is at the origin. */
static void chain_odometry(const g2o *self) {
    const lm_factor_row *factors = self->inputs[LM_FACTORS].array.data;
    const double *measurements = self->inputs[LM_MEASUREMENTS].array.data;
    lm_problem problem = self->layout.problem;
    struct {
        int64_t edge, gap;
    } *links = gb_new(self->vertices, sizeof *links);
    for (int64_t edge = 0; edge < self->edges; edge++) {
        const int32_t *ends = factors[edge].ends;
        int64_t later = ends[ends[1] > ends[0]], gap = abs(ends[1] - ends[0]);
        if (!links[later].gap || gap < links[later].gap) {
            links[later].edge = edge;
            links[later].gap = gap;
        }
    }
    for (int64_t row = 0; row < self->vertices; row++) {
        double *pose = state_of(self, row), inverse[LM_LONGEST_STATE];
        lm_identity_pose(problem, pose);
        if (!links[row].gap)
            continue;
        const double *motion = measurements + links[row].edge * self->layout.measurement_size;
        lm_motion_between(problem, motion, pose, inverse);
        lm_compose(problem, state_of(self, row - links[row].gap),
                   factors[links[row].edge].ends[1] == row ? motion : inverse, pose);
    }
    free(links);
}

static gb_status read_lines(g2o *self) {
    while (self->words->rest.text)
        if (read_line(self) || lm_skip_blank_lines(self->words))
            return gb_failure();
    if (self->edges == 0)
        return lm_fail_at(self->words, 0, "the file ends without an edge; is it cut short?");
    bool chains = self->vertices == 0;
    if ((chains && add_mentioned_vertices(self)) || look_up_ids(self))
        return gb_failure();
    if (chains)
        chain_odometry(self);
    gb_set_int(&self->reader->problem->params, "poses", self->vertices);
    gb_set_int(&self->reader->problem->params, "factors", self->edges);
    gb_append_text(self->reader->note, GB_NOTE_SIZE,
                   "%" PRId64 " poses in %s%s, %" PRId64 " edges; g2o", self->vertices,
                   self->layout.problem == LM_SE2 ? "the plane" : "space",
                   chains ? " (from chained odometry)" : "", self->edges);
    return GB_OK;
}

gb_status lm_read_g2o(lm_reader *reader) {
    g2o self = {.reader = reader,
                .words = &reader->words,
                .inputs = reader->problem->inputs,
                .fixed = {.item_size = sizeof(mention)}};
    gb_status status = read_lines(&self);
    free(self.rows);
    gb_list_free(&self.fixed);
    gb_input_free(&self.end_ids);
    gb_input_free(&self.vertex_lines);
    return status;
}
