#include "gate/turns.h"

#include <inttypes.h>
#include <math.h>

#include "base/host.h"
#include "run/lock.h"
#include "stats/sampling.h"

enum { LEAST_REPETITIONS = 4, LEAST_FOR_PRECISION = 6, MOST_REPETITIONS = 1000 };

typedef struct {
    const gb_turn_rules *rules;
    gb_turn_outcome *outcome;
    bool is_open[GB_SIDES];
    double compile[GB_SIDES];
    GArray *times[GB_SIDES]; /* gb_side_reply */
} turns;

/* Sets of sides. */
enum { BOTH = 1 << GB_BASELINE | 1 << GB_CANDIDATE };

/* The sides work on it at the same time. One that fails closes its measurement by itself. */
static gb_status ask(turns *self, int sides, const char *request) {
    for (int side = 0; side < GB_SIDES; side++) {
        if (!(sides >> side & 1) || !self->is_open[side])
            continue;
        g_autofree char *opening = g_strdup_printf("open %" PRId64, self->rules->rows[side]->id);
        gb_side_request(&self->rules->sides[side], request ? request : opening);
    }
    for (int side = 0; side < GB_SIDES; side++) {
        gb_side_reply reply;
        if (!(sides >> side & 1) || !self->is_open[side])
            continue;
        if (gb_side_listen(&self->rules->sides[side], &reply))
            return gb_failure();
        self->is_open[side] = reply.kind != GB_SIDE_CLOSED;
        self->outcome->results[side] = reply.result;
        if (reply.kind == GB_SIDE_TIME)
            g_array_append_val(self->times[side], reply);
        if (!request)
            self->compile[side] = reply.compile;
    }
    return GB_OK;
}

static gb_status open_sides(turns *self, int sides) {
    return ask(self, sides, NULL);
}

static gb_side_reply time_at(const turns *self, int side, size_t place) {
    return g_array_index(self->times[side], gb_side_reply, place);
}

/* By the device's clock, unless no turn of both can be believed. Gives the ratio's error. */
static double work_out_ratio(const turns *self) {
    size_t count = MIN(self->times[GB_BASELINE]->len, self->times[GB_CANDIDATE]->len), kept = 0;
    g_autofree double *old = gb_new(count, sizeof *old), *new = gb_new(count, sizeof *new);
    double tick = 0, error = INFINITY;
    for (int by_host = 0; by_host < 2 && !kept; by_host++) {
        for (size_t i = 0; i < count; i++) {
            gb_side_reply a = time_at(self, GB_BASELINE, i), b = time_at(self, GB_CANDIDATE, i);
            old[kept] = by_host ? a.host_span : a.span;
            new[kept] = by_host ? b.host_span : b.span;
            kept += old[kept] >= 1 && new[kept] >= 1;
            tick = by_host ? 0 : fmax(a.tick, b.tick);
        }
    }
    gb_times baseline = {old, kept}, candidate = {new, kept};
    self->outcome->ratio = kept ? gb_pair_ratio(baseline, candidate, tick, &error) : NAN;
    self->outcome->tick_margin = gb_tick_margin(baseline, candidate, tick);
    return error;
}

/* Waking the threads takes processor time too, which would water down a short kernel's change. */
static void work_out_processor_ratio(const turns *self) {
    const double least_for_each_core = 2.5e5;
    size_t count = MIN(self->times[GB_BASELINE]->len, self->times[GB_CANDIDATE]->len);
    g_autofree double *all = gb_new(GB_SIDES * count, sizeof *all);
    gb_times used[] = {{all, count}, {all + count, count}};
    for (int side = 0; side < GB_SIDES; side++) {
        for (size_t i = 0; i < count; i++)
            all[side * count + i] = time_at(self, side, i).processor_time;
        const gb_device_info *device = count ? self->rules->rows[side]->device : NULL;
        if (!device || !device->is_cpu ||
            gb_geometric_mean(used[side]) <= least_for_each_core * device->compute_units)
            return;
        for (size_t i = 0; i < count; i++)
            gb_append(self->rules->cores[side],
                      &(double){used[side].values[i] / fmax(time_at(self, side, i).host_span, 1)});
    }
    double error = 0;
    self->outcome->processor_ratio =
        gb_pair_ratio(used[GB_BASELINE], used[GB_CANDIDATE], 0, &error);
}

/* Each side goes first as often, so it stops only at even counts. */
static bool has_enough(const turns *self, int count, int64_t deadline) {
    if (self->rules->repetitions)
        return count == self->rules->repetitions;
    if (count % 2 || count < LEAST_REPETITIONS)
        return false;
    return (count >= LEAST_FOR_PRECISION && work_out_ratio(self) <= self->rules->precision) ||
           gb_now() >= deadline || count == MOST_REPETITIONS;
}

static bool are_open(const turns *self, int sides) {
    for (int side = 0; side < GB_SIDES; side++)
        if (sides >> side & 1 && !self->is_open[side])
            return false;
    return sides != 0;
}

/* The order is random, so that nothing that comes round regularly can keep to one side. */
static gb_status measure(turns *self, int sides) {
    int64_t start = gb_now();
    int first = self->rules->first,
        at_once = self->rules->compiles_alone ? sides & 1 << first : sides;
    if (open_sides(self, at_once) || open_sides(self, sides & ~at_once))
        return gb_failure();
    int64_t opened = gb_now();
    int64_t deadline = opened + MAX((int64_t)(1e9 * self->rules->seconds),
                                    self->rules->matches_opening ? opened - start : 0);
    for (int count = 0; are_open(self, sides) && !has_enough(self, count, deadline); count++) {
        first = count % 2 ? !first : g_random_boolean();
        if (ask(self, sides & 1 << first, "repeat") || ask(self, sides & 1 << !first, "repeat") ||
            ask(self, sides, "check"))
            return gb_failure();
    }
    return ask(self, sides, "close");
}

gb_status gb_take_turns(const gb_turn_rules *rules, gb_turn_outcome *outcome) {
    const double patience = 600;
    g_autoptr(GArray) old = GB_ARRAY_OF(gb_side_reply), new = GB_ARRAY_OF(gb_side_reply);
    const gb_measurement_record *const *rows = rules->rows;
    turns self = {rules, outcome, {rows[GB_BASELINE], rows[GB_CANDIDATE]}, .times = {old, new}};
    *outcome = (gb_turn_outcome){.processor_ratio = NAN};
    int first = rows[rules->first] ? rules->first : !rules->first;
    int together = rules->is_crowded || !rows[!first] ? 1 << first : BOTH;
    gb_device_lock lock = gb_lock_device(rows[first]->device, true, patience);
    bool failed = measure(&self, together) || measure(&self, BOTH & ~together);
    outcome->is_disturbed = gb_unlock_device(lock);
    work_out_ratio(&self);
    work_out_processor_ratio(&self);
    outcome->compile_ratio = self.compile[GB_CANDIDATE] / self.compile[GB_BASELINE];
    return failed ? gb_failure() : GB_OK;
}
