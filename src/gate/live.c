#include "gate/live.h"

#include "base/host.h"
#include "results/store.h"
#include "run/progress.h"
#include "stats/sampling.h"

/* The pairs are made anew after every round, so their progress is kept by measurement. */
typedef struct {
    int64_t ids[GB_SIDES];
    bool is_compiling;
    gb_sampling sampling;
    size_t started; /* processes a side */
} progress;

typedef struct {
    gb_side *sides;
    gb_live_limits limits;
    int64_t deadline;
    gb_comparison *comparison;
    gb_list progress;
    size_t round;
} gate;

static bool has_time(const gate *self) {
    return gb_now() < self->deadline;
}

static gb_pair *pair_at(const gate *self, size_t index) {
    return (gb_pair *)self->comparison->pairs.items + index;
}

static progress *progress_of(gate *self, const gb_pair *pair) {
    progress wanted = {{pair->rows[GB_BASELINE]->id, pair->rows[GB_CANDIDATE]->id},
                       pair->is_compiling,
                       gb_sampling_start(self->limits.processes, self->limits.most_processes),
                       1};
    progress *known = self->progress.items;
    for (size_t i = 0; i < self->progress.count; i++)
        if (known[i].ids[GB_BASELINE] == wanted.ids[GB_BASELINE] &&
            known[i].ids[GB_CANDIDATE] == wanted.ids[GB_CANDIDATE] &&
            known[i].is_compiling == wanted.is_compiling)
            return &known[i];
    return gb_list_add(&self->progress, &wanted);
}

static gb_sampling *sampling_of(gate *self, const gb_pair *pair) {
    return &progress_of(self, pair)->sampling;
}

static bool is_open(gate *self, const gb_pair *pair) {
    return pair->is_timed && !sampling_of(self, pair)->is_done;
}

static gb_status look(gate *self, const gb_comparison_rules *rules, size_t *open) {
    gb_comparison_free(self->comparison);
    if (gb_compare((gb_stored_run[]){self->sides[GB_BASELINE].pool, self->sides[GB_CANDIDATE].pool},
                   rules, self->comparison))
        return gb_failure();
    *open = 0;
    for (size_t i = 0; i < self->comparison->pairs.count; i++) {
        gb_pair *pair = pair_at(self, i);
        if (!is_open(self, pair))
            continue;
        gb_times times[] = {gb_pair_times(pair, GB_BASELINE), gb_pair_times(pair, GB_CANDIDATE)};
        size_t started = progress_of(self, pair)->started;
        if (times[GB_BASELINE].count < started || times[GB_CANDIDATE].count < started)
            *sampling_of(self, pair) =
                (gb_sampling){.is_done = true, .ratio = gb_no_ratio(GB_MISSING)};
        gb_sampling_advance(sampling_of(self, pair), times[GB_BASELINE], times[GB_CANDIDATE],
                            pair->rules, has_time(self));
        *open += is_open(self, pair);
    }
    return GB_OK;
}

static bool is_selected_with(const gb_measurement_record *a, const gb_measurement_record *b) {
    return g_str_equal(a->problem.name, b->problem.name) && g_str_equal(a->variant, b->variant) &&
           g_str_equal(a->device->id, b->device->id);
}

/* One invocation serves all the settings of a variant, and its compile time too. */
static gb_status measure_once(gb_side *side, const gb_measurement_record *row, GPtrArray *done) {
    for (size_t i = 0; i < done->len; i++)
        if (is_selected_with(done->pdata[i], row))
            return GB_OK;
    g_ptr_array_add(done, (void *)row);
    return gb_side_measure(side, row);
}

static bool needs_process(gate *self, const gb_pair *pair) {
    if (!is_open(self, pair))
        return false;
    const progress *so_far = progress_of(self, pair);
    return so_far->started < so_far->sampling.least ||
           gb_sampling_may_go_on(&so_far->sampling, so_far->started, pair->rules, has_time(self));
}

static gb_status measure_open_pairs(gate *self) {
    g_autoptr(GPtrArray) old = g_ptr_array_new(), new = g_ptr_array_new();
    GPtrArray *done[GB_SIDES] = {old, new};
    for (size_t i = 0; i < self->comparison->pairs.count; i++) {
        const gb_pair *pair = pair_at(self, i);
        if (!needs_process(self, pair))
            continue;
        progress_of(self, pair)->started++;
        for (size_t place = 0; place < GB_SIDES; place++) {
            int side = gb_side_at(2 * self->round + place);
            if (measure_once(&self->sides[side], pair->rows[side], done[side]))
                return gb_failure();
        }
    }
    return GB_OK;
}

static gb_status measure_round(gate *self, size_t open) {
    if (self->round)
        gb_progress_task("process %zu of each side, for %zu undecided", self->round + 1, open);
    else
        gb_progress_task("the first process of each side");
    gb_progress_phase("measuring");
    if (open < self->comparison->pairs.count)
        return measure_open_pairs(self);
    for (size_t i = 0; i < open; i++)
        progress_of(self, pair_at(self, i))->started++;
    if (gb_side_measure(&self->sides[gb_side_at(2 * self->round)], NULL))
        return gb_failure();
    return gb_side_measure(&self->sides[gb_side_at(2 * self->round + 1)], NULL);
}

static void conclude(gate *self) {
    for (size_t i = 0; i < self->comparison->pairs.count; i++) {
        gb_pair *pair = pair_at(self, i);
        if (!pair->is_timed)
            continue;
        const gb_sampling *sampling = sampling_of(self, pair);
        pair->ratio = sampling->ratio;
        if (pair->ratio.outcome == GB_SLOWER)
            gb_pair_note(pair, "fresh processes confirmed it");
        else if (pair->ratio.outcome == GB_MISSING)
            gb_pair_note(pair, "a side stopped giving results for it");
        else if (sampling->refuted)
            gb_pair_note(pair, "it looked slower, but fresh processes did not confirm that");
    }
}

gb_status gb_compare_live(gb_side sides[GB_SIDES], const gb_comparison_rules *rules,
                          gb_live_limits limits, gb_comparison *comparison) {
    *comparison = (gb_comparison){0};
    gate self = {sides,
                 limits,
                 gb_now() + (int64_t)(limits.budget * 1e9),
                 comparison,
                 {.item_size = sizeof(progress)},
                 0};
    gb_status status = GB_OK;
    size_t open = 0;
    do {
        status = measure_round(&self, open);
        self.round++;
    } while (!status && !(status = look(&self, rules, &open)) && open);
    gb_progress_clear();
    for (int side = 0; side < GB_SIDES && !status; side++) {
        status = gb_store_end_pool(sides[side].pool.store, sides[side].pool.id);
        comparison->is_finished[side] = true;
    }
    if (!status)
        conclude(&self);
    gb_list_free(&self.progress);
    return status;
}
