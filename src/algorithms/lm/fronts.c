#include "algorithms/lm/fronts.h"

#include <stdlib.h>
#include <string.h>

#include "algorithms/lm/order.h"
#include "base/alloc.h"

enum { NONE = -1 };

/* A column of the factor, in blocks. Columns are numbered in the order of elimination. */
typedef struct {
    int parent, below; /* in the elimination tree, and the blocks under its diagonal */
    int pivots;        /* of the front that it ends; 0 once that is merged into its parent's */
    int widest_child;
    int subtree, front; /* the fronts under it and its own, and its own front's number */
} column;

typedef struct {
    int side, count;
    lm_links links;
    int *order, *ranks, *marks;
    column *columns;
} analysis;

double lm_front_products(double pivots, double side) {
    double rest = side - pivots;
    return (side * side * side - rest * rest * rest) / 6;
}

/* Merging follows this, so changing it changes the bits. */
double lm_front_work(double pivots, double side) {
    const double per_front = 3000, per_entry = 8;
    return per_front + per_entry * side * side / 2 + lm_front_products(pivots, side);
}

/* A column of a corridor, which is a long run of thin columns in the tree. */
typedef struct {
    int height; /* the thin columns on the longest path up to it */
    int round;  /* above 0 if its rows are a cut, which is eliminated in that round */
    int delay;  /* the round that it is itself put off to */
} stretch;

/* A row's blocks lie on the paths from its neighbours up to itself. Also finds the delays, if there
 * are stretches. Gives the products. */
static double count_blocks(const analysis *self, stretch *stretches) {
    double products = 0;
    column *columns = self->columns;
    for (int j = 0; j < self->count; j++)
        self->ranks[self->order[j]] = j;
    for (int row = 0; row < self->count; row++) {
        int vertex = self->order[row];
        columns[row] = (column){.parent = NONE, .pivots = 1, .widest_child = NONE};
        self->marks[row] = row;
        for (int n = self->links.starts[vertex]; n < self->links.starts[vertex + 1]; n++) {
            for (int j = self->ranks[self->links.neighbours[n]]; j < row && self->marks[j] != row;
                 j = columns[j].parent) {
                self->marks[j] = row;
                products += ++columns[j].below;
                if (stretches && stretches[j].round > stretches[row].delay)
                    stretches[row].delay = stretches[j].round;
                if (columns[j].parent == NONE)
                    columns[j].parent = row;
            }
        }
    }
    return products;
}

enum { THIN_BLOCKS = 16, STRETCH_COLUMNS = 48, LEAST_STRETCHES = 6, ROUNDS = 32 };

/* Every second cut goes in each round. False if the tree is low enough as it is. */
static bool choose_cuts(const analysis *self, stretch *stretches) {
    int tallest = 0;
    for (int j = 0; j < self->count; j++) {
        const column *own = &self->columns[j];
        int height = stretches[j].height + (own->below <= THIN_BLOCKS);
        if (height > stretches[j].height && height % STRETCH_COLUMNS == 0)
            stretches[j].round = 1 + __builtin_ctz(height / STRETCH_COLUMNS);
        if (own->parent != NONE && stretches[own->parent].height < height)
            stretches[own->parent].height = height;
        tallest = height > tallest ? height : tallest;
    }
    return tallest > LEAST_STRETCHES * STRETCH_COLUMNS;
}

static void put_off(const analysis *self, const stretch *stretches, const int *order) {
    int starts[ROUNDS + 1] = {0};
    for (int j = 0; j < self->count; j++)
        starts[stretches[j].delay + 1]++;
    for (int round = 1; round < ROUNDS; round++)
        starts[round] += starts[round - 1];
    for (int j = 0; j < self->count; j++)
        self->order[starts[stretches[j].delay]++] = order[j];
}

/* Minimum degree walks down a corridor that was travelled twice, one front after the other. A
 * column's rows part its subtree from the rest, so putting off those of some columns is a nested
 * dissection. It is taken back where the cuts make the fronts above them too much dearer. */
static void dissect_corridors(const analysis *self, double products) {
    stretch *stretches = gb_new(self->count, sizeof *stretches);
    if (choose_cuts(self, stretches)) {
        size_t bytes = self->count * sizeof *self->order;
        int *before = memcpy(gb_new(bytes, 1), self->order, bytes);
        count_blocks(self, stretches);
        put_off(self, stretches, before);
        if (count_blocks(self, NULL) > 5 * products) {
            memcpy(self->order, before, bytes);
            count_blocks(self, NULL);
        }
        free(before);
    }
    free(stretches);
}

static double work_of(const analysis *self, int pivots, int below) {
    return lm_front_work(pivots * self->side, (pivots + below) * self->side);
}

static void merge_if_cheaper(const analysis *self, column *child, column *parent) {
    double apart =
        work_of(self, child->pivots, child->below) + work_of(self, parent->pivots, parent->below);
    if (work_of(self, child->pivots + parent->pivots, parent->below) <= apart) {
        parent->pivots += child->pivots;
        child->pivots = 0;
    }
}

/* Supernodes, relaxed: zeros are stored where that saves work. The widest child goes first, since
 * it usually adds none. The marks link the children. */
static void merge_columns(const analysis *self) {
    column *columns = self->columns;
    for (int j = 0; j < self->count; j++) {
        for (int child = columns[j].widest_child; child != NONE; child = self->marks[child])
            merge_if_cheaper(self, &columns[child], &columns[j]);
        if (columns[j].parent == NONE)
            continue;
        int *link = &columns[columns[j].parent].widest_child;
        if (*link != NONE && columns[*link].below > columns[j].below)
            link = &self->marks[*link];
        self->marks[j] = *link;
        *link = j;
    }
}

/* In postorder. The marks hold the last free number under each front. */
static void number_fronts(const analysis *self, lm_fronts *tree) {
    column *columns = self->columns;
    for (int j = 0; j < self->count; j++) {
        tree->count += columns[j].pivots > 0;
        columns[j].subtree += columns[j].pivots > 0;
        if (columns[j].parent != NONE)
            columns[columns[j].parent].subtree += columns[j].subtree;
    }
    tree->fronts = gb_new(tree->count, sizeof *tree->fronts);
    tree->parents = gb_new(tree->count, sizeof *tree->parents);
    for (int j = self->count - 1, last_root = tree->count - 1; j >= 0; j--) {
        column *own = &columns[j];
        int parent = own->front = own->parent == NONE ? LM_NO_PARENT : columns[own->parent].front;
        if (!own->pivots)
            continue;
        int *last = parent == LM_NO_PARENT ? &last_root : &self->marks[parent];
        own->front = *last;
        *last -= own->subtree;
        self->marks[own->front] = own->front - 1;
        tree->parents[own->front] = parent;
        tree->fronts[own->front] = (cholesky_front){
            .pivots = own->pivots * self->side, .side = (own->pivots + own->below) * self->side};
    }
}

/* A front while its rows are listed. */
typedef struct {
    int rows, latest; /* how many it has, and the vertex of the last */
} filling;

typedef struct {
    int front, place;
    int latest, entry; /* the latest row with a block in this column, and that block's last entry */
} home;

/* Gives the fronts their parts of the arrays, and their pivots. */
static void place_pivots(const analysis *self, lm_fronts *tree, filling *filled, home *homes) {
    for (int j = 0; j < self->count; j++) {
        int vertex = self->order[j], front = self->columns[j].front;
        homes[vertex] = (home){front, filled[front].rows++, NONE, NONE};
        for (int n = self->links.starts[vertex]; n < self->links.starts[vertex + 1]; n++)
            tree->fronts[front].end_entry += self->ranks[self->links.neighbours[n]] > j;
    }
    for (int f = 0; f < tree->count; f++) {
        cholesky_front *front = &tree->fronts[f];
        filled[f].latest = NONE;
        front->rows = tree->row_count;
        tree->row_count += front->side / self->side + 1;
        front->first_entry = tree->entry_count;
        tree->entry_count += front->end_entry;
        front->end_entry = front->first_entry;
    }
    tree->rows = gb_new(tree->row_count, sizeof *tree->rows);
    tree->places = gb_new(tree->row_count, sizeof *tree->places);
    tree->entries = gb_new(tree->entry_count + 1, sizeof *tree->entries);
    for (int f = 0; f < tree->count; f++)
        if (tree->parents[f] != LM_NO_PARENT)
            tree->places[tree->fronts[f].rows + tree->fronts[f].side / self->side] =
                tree->fronts[tree->parents[f]].side / self->side;
}

/* Adds a vertex to this front and those above that lack it. Gives its place in this one. */
static int add_row(const lm_fronts *tree, filling *filled, int front, int vertex, home own) {
    int first_place = 0;
    for (int *place = &first_place;; front = tree->parents[front]) {
        if (front == own.front || filled[front].latest == vertex) {
            *place = front == own.front ? own.place : filled[front].rows - 1;
            return first_place;
        }
        int at = tree->fronts[front].rows + filled[front].rows;
        *place = filled[front].rows++;
        filled[front].latest = tree->rows[at] = vertex;
        place = &tree->places[at];
    }
}

static void list_rows(const analysis *self, lm_fronts *tree) {
    filling *filled = gb_new(tree->count, sizeof *filled);
    home *homes = gb_new(self->count, sizeof *homes);
    place_pivots(self, tree, filled, homes);
    for (int row = 0; row < self->count; row++) {
        int vertex = self->order[row];
        tree->rows[tree->fronts[homes[vertex].front].rows + homes[vertex].place] = vertex;
        for (int n = self->links.starts[vertex]; n < self->links.starts[vertex + 1]; n++) {
            if (self->ranks[self->links.neighbours[n]] > row)
                continue;
            home *other = &homes[self->links.neighbours[n]];
            int entry = tree->fronts[other->front].end_entry++;
            bool is_parallel = other->latest == vertex;
            tree->entries[entry] = (cholesky_entry){
                self->links.ends[n],
                is_parallel ? NONE : add_row(tree, filled, other->front, vertex, homes[vertex]),
                other->place, NONE};
            if (is_parallel)
                tree->entries[other->entry].next = entry;
            other->latest = vertex;
            other->entry = entry;
        }
    }
    free(homes);
    free(filled);
}

static gb_status analyse(const analysis *self, lm_fronts *tree) {
    lm_fill fill;
    if (lm_order(&self->links, self->order, &fill))
        return gb_failure();
    if (fill.blocks > 1 << 30)
        return gb_fail(GB_UNSUPPORTED, "the Cholesky factor would have %.3g blocks; use solver=pcg",
                       fill.blocks);
    dissect_corridors(self, count_blocks(self, NULL));
    merge_columns(self);
    number_fronts(self, tree);
    list_rows(self, tree);
    return GB_OK;
}

gb_status lm_find_fronts(const lm_graph *graph, int block_side, lm_fronts *tree) {
    int count = (int)graph->counts.vertices[0];
    analysis self = {.side = block_side,
                     .count = count,
                     .links = lm_links_of(graph, false),
                     .order = gb_new(count, sizeof(int)),
                     .ranks = gb_new(count, sizeof(int)),
                     .marks = gb_new(count, sizeof(int)),
                     .columns = gb_new(count, sizeof(column))};
    *tree = (lm_fronts){0};
    gb_status status = analyse(&self, tree);
    lm_links_free(&self.links);
    free(self.order);
    free(self.ranks);
    free(self.marks);
    free(self.columns);
    return status;
}

void lm_fronts_free(lm_fronts *tree) {
    free(tree->fronts);
    free(tree->parents);
    free(tree->rows);
    free(tree->places);
    free(tree->entries);
}
