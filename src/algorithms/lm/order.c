#include "algorithms/lm/order.h"

#include <stdlib.h>

#include <amd.h>

#include "base/alloc.h"

enum { NONE = -1 };

static bool is_link(const lm_graph *graph, int factor, bool wants_all) {
    const int32_t *ends = graph->factors[factor].ends;
    return ends[0] != ends[1] &&
           (wants_all || !(graph->roles[ends[0]].is_fixed || graph->roles[ends[1]].is_fixed));
}

lm_links lm_links_of(const lm_graph *graph, bool wants_all) {
    int vertices = (int)graph->counts.vertices[0], factors = (int)graph->counts.factors;
    lm_links links = {vertices, gb_new(vertices + 2, sizeof(int)),
                      gb_new(2 * factors + 1, sizeof(int)), gb_new(2 * factors + 1, sizeof(int))};
    for (int factor = 0; factor < factors; factor++)
        for (int end = 0; end < 2 * is_link(graph, factor, wants_all); end++)
            links.starts[graph->factors[factor].ends[end] + 2]++;
    for (int vertex = 0; vertex < vertices; vertex++)
        links.starts[vertex + 2] += links.starts[vertex + 1];
    for (int factor = 0; factor < factors; factor++) {
        for (int end = 0; end < 2 * is_link(graph, factor, wants_all); end++) {
            int place = links.starts[graph->factors[factor].ends[end] + 1]++;
            links.neighbours[place] = graph->factors[factor].ends[1 - end];
            links.ends[place] = 2 * factor + end;
        }
    }
    return links;
}

void lm_links_free(lm_links *links) {
    free(links->starts);
    free(links->neighbours);
    free(links->ends);
}

/* A chain is a path of vertices with two neighbours at most, as odometry makes. The rest are the
 * core. */
typedef struct {
    int sides[2]; /* its neighbours, and once it is ordered the core at its chain's two ends */
    int core;     /* its number there, or NONE */
    bool is_ordered;
} node;

static bool find_sides(const lm_links *links, int vertex, int *sides) {
    sides[0] = sides[1] = NONE;
    for (int n = links->starts[vertex]; n < links->starts[vertex + 1]; n++) {
        int other = links->neighbours[n];
        if (other == sides[0] || other == sides[1])
            continue;
        if (sides[1] != NONE)
            return false;
        sides[sides[0] != NONE] = other;
    }
    return true;
}

static int beyond(const node *through, int from) {
    return through->sides[through->sides[0] == from];
}

static bool is_chained(const node *nodes, int vertex) {
    return vertex != NONE && nodes[vertex].core == NONE;
}

/* Minimum degree would eliminate a chain from its end, which leaves a GPU nothing to do at once.
 * Every second vertex in each round has the same fill. Gives the chain's length. */
static int order_chain(node *nodes, int member, int *path, int *order) {
    int first = member, outside = nodes[member].sides[0];
    while (is_chained(nodes, outside) && outside != member) {
        int next = beyond(&nodes[outside], first);
        first = outside;
        outside = next;
    }
    int length = 0, from = outside, at = first;
    while (is_chained(nodes, at) && !nodes[at].is_ordered) {
        int next = beyond(&nodes[at], from);
        nodes[at].is_ordered = true;
        path[length++] = from = at;
        at = next;
    }
    for (int stride = 1; stride <= length; stride *= 2) {
        for (int place = stride - 1; place < length; place += 2 * stride) {
            *order++ = path[place];
            nodes[path[place]].sides[0] = outside;
            nodes[path[place]].sides[1] = at;
        }
    }
    return length;
}

/* Each chain has become one link. */
static gb_status order_core(const lm_links *links, const node *nodes, const int *core, int count,
                            int *order, lm_fill *fill) {
    int *starts = gb_new(count + 1, sizeof(int));
    int *rows = gb_new(links->starts[links->vertices] + 1, sizeof(int));
    for (int column = 0, next = 0; column < count; column++) {
        for (int n = links->starts[core[column]]; n < links->starts[core[column] + 1]; n++) {
            int other = links->neighbours[n];
            if (is_chained(nodes, other))
                other = beyond(&nodes[other], core[column]);
            if (other != NONE && nodes[other].core > column)
                rows[next++] = nodes[other].core;
        }
        starts[column + 1] = next;
    }
    double about[AMD_INFO];
    bool has_failed = amd_order(count, starts, rows, order, NULL, about) < AMD_OK;
    free(starts);
    free(rows);
    if (has_failed)
        return gb_fail(GB_UNSUPPORTED, "the host has no memory left to order the graph");
    for (int i = 0; i < count; i++)
        order[i] = core[order[i]];
    double chained = links->vertices - count;
    *fill = (lm_fill){3 * chained + (count ? count + about[AMD_LNZ] : 0),
                      3 * chained + (count ? about[AMD_NMULTSUBS_LDL] : 0)};
    return GB_OK;
}

gb_status lm_order(const lm_links *links, int *order, lm_fill *fill) {
    node *nodes = gb_new(links->vertices, sizeof *nodes);
    int *core = gb_new(links->vertices, sizeof *core), cores = 0, ordered = 0;
    for (int vertex = 0; vertex < links->vertices; vertex++) {
        nodes[vertex].core = find_sides(links, vertex, nodes[vertex].sides) ? NONE : cores;
        if (nodes[vertex].core != NONE)
            core[cores++] = vertex;
    }
    for (int vertex = 0; vertex < links->vertices; vertex++)
        if (is_chained(nodes, vertex) && !nodes[vertex].is_ordered)
            ordered += order_chain(nodes, vertex, core + cores, order + ordered);
    gb_status status = order_core(links, nodes, core, cores, order + ordered, fill);
    free(core);
    free(nodes);
    return status;
}
