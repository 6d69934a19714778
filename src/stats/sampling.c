#include "stats/sampling.h"

/* The first look has allowed for the number of cases already. */
static const double confirming_chance = 0.025;

/* A case that goes on until it passes gets about this many tries, which share one chance. */
static const double late_looks = 10;

gb_sampling gb_sampling_start(size_t batch, size_t most) {
    return (gb_sampling){.batch = batch,
                         .most = most,
                         .wanted = batch,
                         .least = batch,
                         .ratio = gb_no_ratio(GB_INCONCLUSIVE)};
}

bool gb_sampling_may_go_on(const gb_sampling *self, size_t count, gb_ratio_rules rules,
                           bool has_time) {
    return has_time || (count < self->most && !gb_ratio_passes(self->ratio, rules));
}

int gb_side_at(size_t slot) {
    return (int)((slot + 1) / 2 % 2);
}

static gb_times from(gb_times times, size_t first) {
    return (gb_times){times.values + first, times.count - first};
}

static bool is_confirmed(size_t first, gb_times baseline, gb_times candidate,
                         gb_ratio_rules rules) {
    rules.chance = confirming_chance;
    return gb_ratio_of(from(baseline, first), from(candidate, first), rules).outcome == GB_SLOWER;
}

void gb_sampling_advance(gb_sampling *self, gb_times baseline, gb_times candidate,
                         gb_ratio_rules rules, bool has_time) {
    size_t count = baseline.count < candidate.count ? baseline.count : candidate.count;
    if (self->is_done ||
        count < (gb_sampling_may_go_on(self, count, rules, has_time) ? self->wanted : self->least))
        return;
    if (!has_time && self->most > self->batch)
        rules.chance /= late_looks;
    self->ratio = gb_ratio_of(baseline, candidate, rules);
    if (self->first_fresh && is_confirmed(self->first_fresh, baseline, candidate, rules)) {
        self->ratio.outcome = GB_SLOWER;
        self->is_done = true;
        return;
    }
    self->refuted += self->first_fresh > 0;
    self->first_fresh = 0;
    bool goes_on = gb_sampling_may_go_on(self, count, rules, has_time);
    if (self->ratio.outcome == GB_SLOWER) {
        self->ratio.outcome = GB_INCONCLUSIVE;
        if (goes_on || !self->refuted) {
            self->first_fresh = count;
            self->least = count + self->batch;
            self->wanted = 2 * count;
            return;
        }
    }
    self->is_done = self->ratio.outcome != GB_INCONCLUSIVE || !goes_on;
    self->least = count;
    self->wanted = count + count / 2 + 1;
}
