/* A CPU's threads first take whole subtrees. The fronts above those, and all of a GPU's, go level
 * by level, the deepest first. A front is one job, unless it is worth several launches. */
#include "algorithms/lm/schedule.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

/* Of lm_front_work: what pays for waking a CPU's threads, and for doing that at each operation. */
static const double worth_threads = 1e7, worth_cutting = 5e7;

typedef struct {
    double subtree_work;
    int first;      /* of its subtree */
    int depth;      /* below its root */
    int next;       /* in its level */
    int64_t popped; /* the doubles of its children's updates */
} task;

typedef struct {
    lm_cholesky_shape shape;
    lm_fronts tree;
    task *tasks;
    int *levels, level_count; /* the first front of each */
    GArray *subtrees, *jobs;  /* cholesky_job */
    GArray *launches;         /* int */
    double launch_work;
    lm_schedule *result;
} scheduler;

enum { NONE = -1 };

static double work_of(const cholesky_front *front) {
    return lm_front_work(front->pivots, front->side);
}

static int64_t update_doubles(const cholesky_front *front) {
    return (int64_t)(front->side - front->pivots) * (front->height - front->skipped);
}

static void lay_out_panels(scheduler *self) {
    for (int f = 0; f < self->tree.count; f++) {
        cholesky_front *front = &self->tree.fronts[f];
        int vectors = cholesky_parts_of(front->side + self->shape.block_side, CHOLESKY_LANES);
        /* An odd count spreads the columns over a cache's sets. */
        front->height = CHOLESKY_LANES * (vectors | (vectors >= 16));
        front->skipped = cholesky_first_row(front->pivots, true);
        front->panel = self->result->panel_doubles;
        self->result->panel_doubles += (int64_t)front->pivots * front->height;
        self->result->entries += front->pivots * (front->side - (front->pivots - 1) / 2.0);
        self->result->products += lm_front_products(front->pivots, front->side);
    }
}

/* Gives the work of all. */
static double weigh_subtrees(const scheduler *self) {
    const int *parents = self->tree.parents;
    task *tasks = self->tasks;
    double total = 0;
    for (int f = self->tree.count - 1; f >= 0; f--)
        tasks[f] = (task){.first = f,
                          .depth = parents[f] == LM_NO_PARENT ? 0 : tasks[parents[f]].depth + 1};
    for (int f = 0; f < self->tree.count; f++) {
        tasks[f].subtree_work += work_of(&self->tree.fronts[f]);
        total += work_of(&self->tree.fronts[f]);
        if (parents[f] == LM_NO_PARENT)
            continue;
        task *parent = &tasks[parents[f]];
        parent->subtree_work += tasks[f].subtree_work;
        parent->first = (int)gb_min(parent->first, tasks[f].first);
        parent->popped += update_doubles(&self->tree.fronts[f]);
    }
    return total;
}

static void split_tree(scheduler *self) {
    double total = weigh_subtrees(self), threads = self->shape.threads;
    double most = threads == 0   ? 0
                  : threads == 1 ? INFINITY
                                 : fmax(total / (4 * threads), worth_threads / 4);
    for (int f = self->tree.count - 1; f >= 0; f--) {
        task *own = &self->tasks[f];
        if (own->subtree_work <= most) {
            gb_append(self->subtrees,
                      &(cholesky_job){own->first, f + 1, CHOLESKY_ALL, CHOLESKY_ALL});
            f = own->first;
            continue;
        }
        if (own->depth == self->level_count)
            self->levels[self->level_count++] = NONE;
        own->next = self->levels[own->depth];
        self->levels[own->depth] = f;
    }
}

/* An update lives until its parent is assembled, so even and odd depths each need only a stack. */
static void lay_out_subtree(const scheduler *self, cholesky_job subtree) {
    int64_t tops[2] = {0}, peaks[2] = {0}, *used = &self->result->update_doubles;
    for (int f = subtree.first_front; f < subtree.end_front; f++) {
        int odd = self->tasks[f].depth % 2;
        self->tree.fronts[f].update = *used + tops[odd];
        tops[odd] += update_doubles(&self->tree.fronts[f]);
        peaks[odd] = gb_max(peaks[odd], tops[odd]);
        tops[!odd] -= self->tasks[f].popped;
    }
    for (int f = subtree.first_front; f < subtree.end_front; f++)
        self->tree.fronts[f].update += self->tasks[f].depth % 2 * peaks[0];
    *used += peaks[0] + peaks[1];
}

/* Likewise, even and odd levels take turns in two places. */
static void lay_out_levels(const scheduler *self, int odd) {
    int64_t first = self->result->update_doubles;
    for (int depth = odd; depth < self->level_count; depth += 2) {
        int64_t next = first;
        for (int f = self->levels[depth]; f != NONE; f = self->tasks[f].next) {
            self->tree.fronts[f].update = next;
            next += update_doubles(&self->tree.fronts[f]);
        }
        self->result->update_doubles = gb_max(self->result->update_doubles, next);
    }
}

static void add_job(scheduler *self, cholesky_job job, double work) {
    gb_append(self->jobs, &job);
    self->launch_work += work;
}

static void end_launch(scheduler *self, bool substitutes) {
    int end = (int)self->jobs->len;
    int64_t groups = end - ((int *)self->launches->data)[self->launches->len - 1];
    if (groups == 0)
        return;
    if (self->shape.threads && self->launch_work < worth_threads)
        groups = 1;
    gb_append(self->launches, &end);
    gb_append(self->result->groups[substitutes], &groups);
    self->launch_work = 0;
}

static bool is_cut(const scheduler *self, const cholesky_front *front, double level_work) {
    if (self->shape.threads)
        return work_of(front) > fmax(worth_cutting, 1.2 * level_work / self->shape.threads);
    return front->side > 2 * CHOLESKY_GROUP_TILE;
}

static void factor_level(scheduler *self, int depth) {
    double level_work = 0;
    for (int f = self->levels[depth]; f != NONE; f = self->tasks[f].next)
        level_work += work_of(&self->tree.fronts[f]);
    bool is_serial = self->shape.threads > 0;
    g_autoptr(GArray) cut = GB_ARRAY_OF(int);
    int operations = 1;
    for (int f = self->levels[depth]; f != NONE; f = self->tasks[f].next) {
        const cholesky_front *front = &self->tree.fronts[f];
        if (is_cut(self, front, level_work)) {
            gb_append(cut, &f);
            operations = (int)gb_max(operations, cholesky_operations(*front, is_serial));
        } else {
            add_job(self, (cholesky_job){f, f + 1, CHOLESKY_ALL, CHOLESKY_ALL}, work_of(front));
        }
    }
    for (int operation = 0; operation < operations; operation++) {
        for (size_t i = 0; i < cut->len; i++) {
            int f = g_array_index(cut, int, i);
            cholesky_front front = self->tree.fronts[f];
            if (operation < cholesky_operations(front, is_serial))
                for (int part = 0; part < cholesky_parts(front, operation, is_serial); part++)
                    add_job(self, (cholesky_job){f, f + 1, operation, part}, worth_threads / 3);
        }
        end_launch(self, false);
    }
}

/* Substitution reads each entry of a panel once. */
static void add_whole(scheduler *self, cholesky_job job, bool substitutes) {
    const cholesky_front *first = &self->tree.fronts[job.first_front],
                         *last = &self->tree.fronts[job.end_front - 1];
    int64_t entries = last->panel + (int64_t)last->pivots * last->height - first->panel;
    add_job(self, job,
            substitutes ? 8 * (double)entries : self->tasks[job.end_front - 1].subtree_work);
}

static void add_subtrees(scheduler *self, bool substitutes) {
    for (size_t i = 0; i < self->subtrees->len; i++)
        add_whole(self, ((cholesky_job *)self->subtrees->data)[i], substitutes);
    end_launch(self, substitutes);
}

static void list_launches(scheduler *self) {
    gb_append(self->launches, NULL);
    add_subtrees(self, false);
    for (int depth = self->level_count - 1; depth >= 0; depth--)
        factor_level(self, depth);
    for (int depth = 0; depth < self->level_count; depth++) {
        for (int f = self->levels[depth]; f != NONE; f = self->tasks[f].next)
            add_whole(self, (cholesky_job){f, f + 1, CHOLESKY_ALL, CHOLESKY_ALL}, true);
        end_launch(self, true);
    }
    add_subtrees(self, true);
}

/* The result is by parent. */
static cholesky_front *list_children(const lm_fronts *tree) {
    cholesky_front *fronts = tree->fronts, *children = gb_new(tree->count, sizeof *children);
    for (int f = 0; f < tree->count; f++)
        if (tree->parents[f] != LM_NO_PARENT)
            fronts[tree->parents[f]].end_child++;
    for (int f = 0, next = 0; f < tree->count; f++) {
        fronts[f].first_child = next;
        next += fronts[f].end_child;
        fronts[f].end_child = fronts[f].first_child;
    }
    for (int f = 0; f < tree->count; f++)
        if (tree->parents[f] != LM_NO_PARENT)
            children[fronts[tree->parents[f]].end_child++] = fronts[f];
    return children;
}

static void pack_plan(const scheduler *self, int vertices) {
    const lm_fronts *tree = &self->tree;
    lm_schedule *result = self->result;
    cholesky_front *children = list_children(tree);
    cholesky_plan plan = {
        .launch_counts = {(int)result->groups[0]->len, (int)result->groups[1]->len},
        .vertices = vertices};
    const struct {
        i64 *start;
        const void *items;
        size_t bytes;
    } arrays[] = {
        {&plan.fronts, tree->fronts, tree->count * sizeof *children},
        {&plan.children, children, tree->count * sizeof *children},
        {&plan.entries, tree->entries, tree->entry_count * sizeof(cholesky_entry)},
        {&plan.jobs, self->jobs->data, self->jobs->len * sizeof(cholesky_job)},
        {&plan.rows, tree->rows, tree->row_count * sizeof(int)},
        {&plan.places, tree->places, tree->row_count * sizeof(int)},
        {&plan.launches, self->launches->data, self->launches->len * sizeof(int)},
    };
    result->plan_bytes = sizeof plan;
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
        *arrays[i].start = result->plan_bytes;
        result->plan_bytes += (int64_t)arrays[i].bytes;
    }
    result->plan = memcpy(gb_new(result->plan_bytes, 1), &plan, sizeof plan);
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        memcpy((char *)result->plan + *arrays[i].start, arrays[i].items, arrays[i].bytes);
    free(children);
}

gb_status lm_schedule_of(const lm_graph *graph, lm_cholesky_shape shape, lm_schedule *schedule) {
    *schedule = (lm_schedule){.groups = {GB_ARRAY_OF(int64_t), GB_ARRAY_OF(int64_t)}};
    g_autoptr(GArray) subtrees = GB_ARRAY_OF(cholesky_job), jobs = GB_ARRAY_OF(cholesky_job),
                      launches = GB_ARRAY_OF(int);
    scheduler self = {.shape = shape,
                      .subtrees = subtrees,
                      .jobs = jobs,
                      .launches = launches,
                      .result = schedule};
    if (lm_find_fronts(graph, shape.block_side, &self.tree))
        return gb_failure();
    self.tasks = gb_new(self.tree.count, sizeof *self.tasks);
    self.levels = gb_new(self.tree.count, sizeof *self.levels);
    lay_out_panels(&self);
    split_tree(&self);
    /* An update's first column is indexed from before its start. */
    for (int f = 0; f < self.tree.count; f++)
        schedule->update_doubles = gb_max(schedule->update_doubles, self.tree.fronts[f].skipped);
    for (size_t i = 0; i < self.subtrees->len; i++)
        lay_out_subtree(&self, ((cholesky_job *)self.subtrees->data)[i]);
    lay_out_levels(&self, 0);
    lay_out_levels(&self, 1);
    list_launches(&self);
    pack_plan(&self, (int)graph->counts.vertices[0]);
    free(self.levels);
    free(self.tasks);
    lm_fronts_free(&self.tree);
    return GB_OK;
}

void lm_schedule_free(lm_schedule *schedule) {
    free(schedule->plan);
    for (int pass = 0; pass < 2; pass++)
        g_clear_pointer(&schedule->groups[pass], g_array_unref);
    *schedule = (lm_schedule){0};
}
