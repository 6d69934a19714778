#include "run/tune.h"

#include <math.h>
#include <stdlib.h>

#include "base/host.h"
#include "base/text.h"
#include "run/progress.h"
#include "run/queue.h"

typedef struct {
    gb_tune_request tune;
    gb_case_queue queue;
    gb_store *store;
    gb_shapes stored;
    int64_t deadline;
    size_t left; /* searches that have not started */
} tuner;

typedef struct {
    const gb_planned_variant *planned;
    const gb_device_info *device;
} target;

static gb_list targets_of(const tuner *self, size_t case_place) {
    const gb_list *variants = &((gb_planned_case *)self->queue.cases.items)[case_place].variants;
    const gb_planned_variant *planned = variants->items;
    const gb_chosen_device *devices = self->queue.devices.items;
    gb_list targets = {.item_size = sizeof(target)};
    for (size_t i = 0; i < variants->count; i++)
        for (size_t j = 0; j < self->queue.devices.count; j++)
            if (gb_is_tunable(&planned[i]) && gb_runs_on(&planned[i], &devices[j]))
                gb_list_add(&targets, &(target){&planned[i], &devices[j].info});
    return targets;
}

static void announce(const gb_search *search) {
    const gb_measurement_record *best = &search->best->measurement.record;
    gb_progress_task("%s on %s, %s", best->variant, best->device->id, best->problem.name);
    char *outcome =
        best->tuned_settings
            ? gb_format("%s takes %s, not %s", best->tuned_settings,
                        gb_duration_text((double)search->best_time).text,
                        gb_duration_text((double)search->default_time).text)
            : gb_format("%s", best->result ? gb_result_name(best->result) : "the default stays");
    gb_progress_outcome(outcome, false);
    free(outcome);
}

/* That the default won is stored too: it retires an earlier shape. That proves nothing if the
 * search had no time to try another, or was disturbed. */
static gb_status store_finding(tuner *self, const gb_search *search) {
    const gb_measurement_record *best = &search->best->measurement.record;
    if (best->result != GB_RESULT_OK || (search->is_cut_short && search->attempts.count == 1) ||
        (search->is_disturbed && !best->tuned_settings))
        return GB_OK;
    gb_digest program = gb_program_digest(&search->order);
    return gb_store_add_tuning(
        self->store, best,
        (gb_tuning_record){NULL, program.hex, search->default_time,
                           best->tuned_settings ? search->best_time : GB_NONE});
}

static gb_status tune_target(tuner *self, const gb_ready_case *ready, target next) {
    int64_t now = gb_now();
    gb_search search = {.order = gb_case_queue_order(&self->queue, ready),
                        .confirmations = self->queue.request->processes,
                        .share_ends = now + (self->deadline - now) / (int64_t)self->left--,
                        .budget_ends = self->deadline};
    search.order.planned = next.planned;
    search.order.device = next.device;
    gb_status status =
        gb_search_shapes(&search, &self->stored) ? gb_failure() : store_finding(self, &search);
    if (!status) {
        announce(&search);
        self->tune.report(self->tune.context, &search);
    }
    gb_search_free(&search);
    return status;
}

static gb_status tune_case(tuner *self, size_t place, const gb_list *targets) {
    gb_ready_case *ready = gb_new(1, sizeof *ready);
    gb_status status = gb_case_queue_load(&self->queue, place, ready)
                           ? gb_failure()
                           : gb_case_queue_answer(&self->queue, ready);
    for (size_t i = 0; i < targets->count && !status && gb_now() < self->deadline; i++)
        status = tune_target(self, ready, ((target *)targets->items)[i]);
    gb_case_close(ready);
    free(ready);
    return status;
}

static gb_status tune_cases(tuner *self) {
    const gb_run_request *request = self->queue.request;
    for (size_t i = 0; i < self->queue.cases.count; i++) {
        gb_list targets = targets_of(self, i);
        self->left += targets.count;
        gb_list_free(&targets);
    }
    if (self->left == 0 && !request->shard.count)
        return gb_fail(GB_BAD_INPUT,
                       "no selected variant has a launch shape left to tune on %s; "
                       "\"gpubench list --parameters\" shows which have one",
                       request->devices);
    if (gb_store_open(request->database, GB_STORE_WRITE, &self->store) ||
        gb_store_fetch(self->store, GB_FETCH_TUNED_SHAPES, GB_NONE, &self->stored.rows))
        return gb_failure();
    self->deadline =
        isinf(self->tune.budget) ? INT64_MAX : gb_now() + (int64_t)(self->tune.budget * 1e9);
    gb_status status = GB_OK;
    for (size_t i = 0; i < self->queue.cases.count && !status && gb_now() < self->deadline; i++) {
        gb_list targets = targets_of(self, i);
        status = targets.count ? tune_case(self, i, &targets) : GB_OK;
        gb_list_free(&targets);
    }
    return status || self->left ? status : gb_case_queue_check_kernels(&self->queue);
}

gb_status gb_tune(const gb_run_request *request, gb_tune_request tune, size_t *left_out) {
    tuner self = {.tune = tune};
    gb_status status = gb_case_queue_open(request, &self.queue) ? gb_failure() : tune_cases(&self);
    *left_out = self.left;
    json_decref(self.stored.rows);
    gb_store_close(self.store);
    gb_case_queue_free(&self.queue);
    return status;
}
