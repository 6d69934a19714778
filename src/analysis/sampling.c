#include "analysis/sampling.h"

/* The first look has allowed for the number of cases already. */
static const double confirming_chance = 0.025;

gb_sampling gb_sampling_start(size_t batch) {
    return (gb_sampling){
        .batch = batch, .wanted = batch, .least = batch, .ratio = gb_no_ratio(GB_INCONCLUSIVE)};
}

int gb_side_at(size_t turn) {
    return (int)((turn + 1) / 2 % 2);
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
    if (self->is_done || count < (has_time ? self->wanted : self->least))
        return;
    self->ratio = gb_ratio_of(baseline, candidate, rules);
    if (self->first_fresh && is_confirmed(self->first_fresh, baseline, candidate, rules)) {
        self->ratio.outcome = GB_SLOWER;
        self->is_done = true;
        return;
    }
    self->refuted += self->first_fresh > 0;
    self->first_fresh = 0;
    if (self->ratio.outcome == GB_SLOWER) {
        self->ratio.outcome = GB_INCONCLUSIVE;
        if (has_time || !self->refuted) {
            self->first_fresh = count;
            self->least = count + self->batch;
            self->wanted = 2 * count;
            return;
        }
    }
    self->is_done = self->ratio.outcome != GB_INCONCLUSIVE || !has_time;
    self->least = count;
    self->wanted = count + count / 2 + 1;
}
