/* What follows from the input: the parameters that were left open, and each vertex's role, which
 * is its rank among the ids and whether it may move. */
#include "algorithms/lm/lm.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "algorithms/lm/order.h"
#include "base/alloc.h"
#include "base/params.h"

static int compare_ids(const void *left, const void *right, void *context) {
    const lm_vertex_row *vertices = context;
    int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    if (vertices[a].id != vertices[b].id)
        return vertices[a].id < vertices[b].id ? -1 : 1;
    return a - b;
}

void lm_sort_by_id(const lm_vertex_row *vertices, int64_t count, int32_t *rows) {
    bool is_sorted = true;
    for (int32_t row = 0; row < count; row++) {
        rows[row] = row;
        is_sorted &= row == 0 || vertices[row - 1].id <= vertices[row].id;
    }
    if (!is_sorted)
        qsort_r(rows, count, sizeof *rows, compare_ids, (void *)vertices);
}

int64_t lm_rank_of_id(const lm_vertex_row *vertices, const int32_t *rows, int64_t count,
                      int64_t id) {
    int64_t low = 0, high = count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (vertices[rows[middle]].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static gb_status fix_range(const gb_case *problem, int64_t first, int64_t last) {
    const lm_vertex_row *vertices = problem->inputs[LM_VERTICES].array.data;
    const int32_t *rows = problem->derived[LM_ROWS_BY_RANK].array.data;
    lm_role *roles = problem->derived[LM_ROLES].array.data;
    int64_t count = problem->inputs[LM_VERTICES].array.rows;
    for (int side = 0; side < 2; side++) {
        int64_t id = side ? last : first, rank = lm_rank_of_id(vertices, rows, count, id);
        if (rank == count || vertices[rows[rank]].id != id)
            return gb_fail(GB_BAD_INPUT, "fixed names %" PRId64 ", but no vertex has that id", id);
    }
    for (int64_t rank = lm_rank_of_id(vertices, rows, count, first);
         rank < count && vertices[rows[rank]].id <= last; rank++)
        roles[rows[rank]].is_fixed = true;
    return GB_OK;
}

static gb_status fix_named(const gb_case *problem, const char *text) {
    for (const char *rest = text + strspn(text, "+ "); *rest; rest += strspn(rest, "+ ")) {
        char *end = NULL;
        int64_t first = strtoll(rest, &end, 10), last = first;
        if (*end == '-' && isdigit((unsigned char)end[1]))
            last = strtoll(end + 1, &end, 10);
        if (!isdigit((unsigned char)*rest) || !strchr("+ ", *end) || last < first)
            return gb_fail(GB_BAD_INPUT,
                           "fixed must be auto, none, or ids such as 0+7+20-29, not \"%s\"", text);
        if (fix_range(problem, first, last))
            return gb_failure();
        rest = end;
    }
    return GB_OK;
}

static gb_status settle(gb_values *values, const char *name, const char *used) {
    const gb_param text = {.name = name, .kind = GB_TEXT};
    return gb_is(values, name, "auto") ? gb_assign(values, &text, used) : GB_OK;
}

/* A prior ties a graph to the origin, and a fixed pose would then move its minimum. */
static gb_status fix_vertices(const gb_case *problem, const lm_layout *layout, bool has_prior) {
    const lm_vertex_row *vertices = problem->inputs[LM_VERTICES].array.data;
    const int32_t *rows = problem->derived[LM_ROWS_BY_RANK].array.data;
    lm_role *roles = problem->derived[LM_ROLES].array.data;
    const char *fixed = gb_text(&problem->params, "fixed");
    if (strcasecmp(fixed, "none") == 0)
        return GB_OK;
    if (strcasecmp(fixed, "auto") != 0 && fix_named(problem, fixed))
        return gb_failure();
    bool is_anchored = has_prior;
    for (int64_t row = 0; row < layout->vertices; row++) {
        roles[row].is_fixed |= vertices[row].is_fixed != 0;
        is_anchored |= roles[row].is_fixed;
    }
    if (is_anchored || !layout->is_pose_graph)
        return GB_OK;
    /* Windows go by id, and the first must not float. */
    while (*rows >= layout->vertices - layout->landmarks)
        rows++;
    roles[gb_int(&problem->params, "window") ? *rows : 0].is_fixed = true;
    return GB_OK;
}

/* The limits are the same for every device, since the choice changes the bits. */
static gb_status factor_fits(const gb_case *problem, const lm_layout *layout, bool *fits) {
    const double most_entries = 0x1p31, most_products = 0x1p43;
    double side = layout->dimension[0], columns = (double)layout->window * side;
    *fits = columns * columns * columns / 6 <= most_products;
    if (*fits)
        return GB_OK;
    lm_graph graph = lm_graph_of(problem, layout);
    lm_links links = lm_links_of(&graph, false);
    int *order = gb_new(layout->vertices, sizeof *order);
    lm_fill fill = {0};
    gb_status status = lm_order(&links, order, &fill);
    *fits = fill.blocks * side * side <= most_entries &&
            fill.products * side * side * side <= most_products;
    free(order);
    lm_links_free(&links);
    return status;
}

static gb_status settle_method(gb_case *problem) {
    gb_values *params = &problem->params;
    lm_layout layout = lm_layout_of(params);
    bool is_direct = layout.is_direct;
    if ((is_direct && gb_is(params, "solver", "auto") &&
         factor_fits(problem, &layout, &is_direct)) ||
        settle(params, "solver",
               is_direct           ? "cholesky"
               : layout.eliminates ? "schur"
                                   : "pcg"))
        return gb_failure();
    char tolerance[32];
    snprintf(tolerance, sizeof tolerance, "%g", layout.pcg_tolerance);
    return is_direct ? GB_OK : settle(params, "pcg_tolerance", tolerance);
}

gb_status lm_derive(gb_case *problem) {
    lm_layout layout = lm_layout_of(&problem->params);
    gb_input *derived = problem->derived;
    if (gb_input_new(gb_matrix(GB_I32, layout.vertices, 3), &derived[LM_ROLES]) ||
        gb_input_new(gb_vector(GB_I32, layout.vertices), &derived[LM_ROWS_BY_RANK]))
        return gb_failure();
    const lm_factor_row *factors = problem->inputs[LM_FACTORS].array.data;
    lm_role *roles = derived[LM_ROLES].array.data;
    int32_t *rows = derived[LM_ROWS_BY_RANK].array.data;
    lm_sort_by_id(problem->inputs[LM_VERTICES].array.data, layout.vertices, rows);
    for (int32_t rank = 0; rank < layout.vertices; rank++)
        roles[rows[rank]].rank = rank;
    bool has_prior = false;
    for (int64_t factor = 0; factor < layout.factors; factor++) {
        has_prior |= lm_is_prior(&layout, &factors[factor]);
        for (int end = 0; end < 2; end++)
            roles[factors[factor].ends[end]].is_touched |= factors[factor].is_active;
    }
    return fix_vertices(problem, &layout, has_prior) ? gb_failure() : settle_method(problem);
}
