#include "algorithms/lm/graph.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

int lm_measurement_size(const lm_cpu_build *type) {
    return type->measured + type->has_information * type->residuals * (type->residuals + 1) / 2;
}

lm_graph lm_graph_new(const lm_cpu_build *type) {
    lm_graph graph = {.type = type};
    for (int set = 0; set < 2; set++)
        graph.vertices[set].item_size = sizeof(lm_vertex) + type->size[set] * sizeof(double);
    graph.factors.item_size = sizeof(lm_factor) + lm_measurement_size(type) * sizeof(double);
    return graph;
}

void lm_graph_free(lm_graph *graph) {
    gb_list_free(&graph->vertices[0]);
    gb_list_free(&graph->vertices[1]);
    gb_list_free(&graph->factors);
}

static int64_t id_at(const gb_list *list, int64_t index) {
    return *(const int64_t *)lm_item(list, index);
}

/* Ids usually count up by one, and then there is nothing to search. */
static int64_t place_of(const gb_list *list, int64_t id) {
    int64_t low = 0, high = (int64_t)list->count;
    if (high == 0 || id <= id_at(list, 0))
        return 0;
    if (id > id_at(list, high - 1))
        return high;
    uint64_t guess = (uint64_t)id - (uint64_t)id_at(list, 0);
    if (guess < list->count && id_at(list, (int64_t)guess) == id)
        return (int64_t)guess;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (id_at(list, middle) < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t lm_index_of(const gb_list *list, int64_t id) {
    int64_t place = place_of(list, id);
    return place < (int64_t)list->count && id_at(list, place) == id ? place : -1;
}

static void *insert(gb_list *list, int64_t id) {
    int64_t place = place_of(list, id);
    gb_list_add(list, NULL);
    memmove(lm_item(list, place + 1), lm_item(list, place),
            (list->count - 1 - place) * list->item_size);
    return lm_item(list, place);
}

static void erase(gb_list *list, int64_t index) {
    list->count--;
    memmove(lm_item(list, index), lm_item(list, index + 1),
            (list->count - index) * list->item_size);
}

static lm_vertex *find_vertex(const lm_graph *graph, int64_t id, int *set) {
    for (*set = 0; *set < 2; ++*set) {
        int64_t index = lm_index_of(&graph->vertices[*set], id);
        if (index >= 0)
            return lm_item(&graph->vertices[*set], index);
    }
    return NULL;
}

static gb_status fail_without(const char *what, int64_t id) {
    return gb_fail(GB_BAD_INPUT, "the graph has no %s %" PRId64, what, id);
}

gb_status lm_add_vertex(lm_graph *graph, int set, int64_t id, const double *state) {
    if (find_vertex(graph, id, &(int){0}))
        return gb_fail(GB_BAD_INPUT, "the graph already has a vertex %" PRId64, id);
    lm_vertex *vertex = insert(&graph->vertices[set], id);
    *vertex = (lm_vertex){.id = id};
    memcpy(vertex->state, state, graph->type->size[set] * sizeof *state);
    return GB_OK;
}

gb_status lm_replace_vertex(lm_graph *graph, int64_t id, const double *state) {
    int set = 0;
    lm_vertex *vertex = find_vertex(graph, id, &set);
    if (!vertex)
        return fail_without("vertex", id);
    memcpy(vertex->state, state, graph->type->size[set] * sizeof *state);
    return GB_OK;
}

gb_status lm_fix_vertex(lm_graph *graph, int64_t id, bool is_fixed) {
    lm_vertex *vertex = find_vertex(graph, id, &(int){0});
    if (!vertex)
        return fail_without("vertex", id);
    vertex->is_fixed = is_fixed;
    return GB_OK;
}

gb_status lm_remove_vertex(lm_graph *graph, int64_t id) {
    int set = 0;
    if (!find_vertex(graph, id, &set))
        return fail_without("vertex", id);
    erase(&graph->vertices[set], lm_index_of(&graph->vertices[set], id));
    gb_list *factors = &graph->factors;
    int64_t kept = 0;
    for (int64_t i = 0; i < (int64_t)factors->count; i++) {
        const lm_factor *factor = lm_item(factors, i);
        if (factor->ends[0] != id && factor->ends[1] != id && kept++ < i)
            memcpy(lm_item(factors, kept - 1), factor, factors->item_size);
    }
    factors->count = kept;
    return GB_OK;
}

gb_status lm_add_factor(lm_graph *graph, int64_t id, const int64_t *ends,
                        const double *measurement) {
    const lm_cpu_build *type = graph->type;
    if (lm_index_of(&graph->factors, id) >= 0)
        return gb_fail(GB_BAD_INPUT, "the graph already has a factor %" PRId64, id);
    for (int end = 0; end < type->ends; end++)
        if (lm_index_of(&graph->vertices[end % type->sets], ends[end]) < 0)
            return fail_without(type->sets == 1 ? "vertex" : "vertex of the right type with id",
                                ends[end]);
    if (type->ends == 2 && ends[0] == ends[1])
        return gb_fail(GB_BAD_INPUT, "factor %" PRId64 " joins a vertex to itself", id);
    lm_factor *factor = insert(&graph->factors, id);
    *factor = (lm_factor){.id = id, .ends = {ends[0], ends[type->ends - 1]}, .is_active = true};
    memcpy(factor->measurement, measurement, type->measured * sizeof *measurement);
    if (!type->has_information || lm_information_root(measurement + type->measured, type->residuals,
                                                      factor->measurement + type->measured))
        return GB_OK;
    lm_remove_factor(graph, id);
    return gb_fail(GB_BAD_INPUT, "factor %" PRId64 "'s information is not positive semi-definite",
                   id);
}

gb_status lm_switch_factor(lm_graph *graph, int64_t id, bool is_active) {
    int64_t index = lm_index_of(&graph->factors, id);
    if (index < 0)
        return fail_without("factor", id);
    ((lm_factor *)lm_item(&graph->factors, index))->is_active = is_active;
    return GB_OK;
}

gb_status lm_remove_factor(lm_graph *graph, int64_t id) {
    int64_t index = lm_index_of(&graph->factors, id);
    if (index < 0)
        return fail_without("factor", id);
    erase(&graph->factors, index);
    return GB_OK;
}

lm_counts lm_counts_of(const lm_graph *graph, bool with_pairs) {
    lm_counts counts = {
        {(int64_t)graph->vertices[0].count, (int64_t)graph->vertices[1].count}, 0, 0};
    int32_t *degrees = gb_new(with_pairs * counts.vertices[1] + 1, sizeof *degrees);
    for (int64_t i = 0; i < (int64_t)graph->factors.count; i++) {
        const lm_factor *factor = lm_item(&graph->factors, i);
        counts.factors += factor->is_active;
        if (factor->is_active && with_pairs)
            counts.pairs += degrees[lm_index_of(&graph->vertices[1], factor->ends[1])]++;
    }
    free(degrees);
    return counts;
}

static int upper_at(int side, int row, int column) {
    return row * side - row * (row + 1) / 2 + column;
}

/* Cholesky's method. A pivot that is zero but for rounding must have a row that is too. */
bool lm_information_root(const double *information, int side, double *root) {
    const double rounding = 0x1p-48;
    for (int i = 0; i < side; i++) {
        double *row = root + upper_at(side, i, 0), diagonal = information[upper_at(side, i, i)];
        for (int j = i; j < side; j++) {
            row[j] = information[upper_at(side, i, j)];
            for (int k = 0; k < i; k++)
                row[j] -= root[upper_at(side, k, i)] * root[upper_at(side, k, j)];
        }
        double inverse = row[i] > rounding * diagonal ? 1 / sqrt(row[i]) : 0;
        for (int j = i; j < side; j++) {
            double scale = sqrt(diagonal) * sqrt(information[upper_at(side, j, j)]);
            if (inverse == 0 && !(fabs(row[j]) <= 4 * rounding * scale))
                return false;
            row[j] *= inverse;
        }
    }
    return true;
}
