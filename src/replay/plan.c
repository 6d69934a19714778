#include "replay/plan.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "replay/belongings.h"
#include "run/devices.h"
#include "run/progress.h"
#include "run/settings.h"

typedef struct {
    const json_t *measured;
    const gb_run_request *request;
    gb_replay_plan *plan;
    gb_list case_ids;  /* int64_t: the stored one of each planned case */
    json_t *stand_ins; /* from a stored device's id to that of one here */
} planner;

static gb_status fail_unknown(const json_t *row, const char *column) {
    const char *plugins = gb_fetched_text(row, "plugins");
    return gb_fail(GB_UNSUPPORTED,
                   "this gpubench has no %s %s%s%s; --case and --variant choose what to replay",
                   column, gb_fetched_text(row, column), *plugins ? "; it needs --plugin for " : "",
                   plugins);
}

static gb_status find_case(planner *self, const json_t *row, gb_planned_case **found) {
    int64_t id = gb_fetched_integer(row, "case_id");
    for (size_t i = 0; i < self->case_ids.count; i++) {
        *found = (gb_planned_case *)self->plan->cases.items + i;
        if (((int64_t *)self->case_ids.items)[i] == id)
            return GB_OK;
    }
    const gb_algorithm *const *algorithm = self->request->algorithms;
    while (*algorithm && !gb_fetched_is(row, "algorithm", (*algorithm)->name))
        algorithm++;
    if (!*algorithm)
        return fail_unknown(row, "algorithm");
    gb_planned_case planned = {.algorithm = *algorithm,
                               .variants = {.item_size = sizeof(gb_planned_variant)},
                               .skips_reference = !self->request->devices};
    gb_copy_text(planned.input_digest.hex, sizeof planned.input_digest.hex,
                 gb_fetched_text(row, "input_digest"));
    if (gb_read_stored_values(planned.algorithm->params, gb_fetched_text(row, "parameters"),
                              *gb_fetched_text(row, "input_path"), &planned.params) ||
        gb_locate_input(self->measured, row, self->request->choice.input, &planned.input))
        return gb_failure();
    planned.name = gb_format("%s", gb_fetched_text(row, "name"));
    *found = gb_list_add(&self->plan->cases, &planned);
    gb_list_add(&self->case_ids, &id);
    return GB_OK;
}

static void choose_stand_in(const json_t *row, int threads, char *id, size_t size) {
    gb_list found = {.item_size = sizeof(gb_device_info)};
    const gb_device_info *best = NULL;
    int best_score = 0;
    gb_status status = gb_discover(gb_fetched_text(row, "backend"), threads, &found);
    for (size_t i = 0; i < found.count && !status; i++) {
        const gb_device_info *info = (gb_device_info *)found.items + i;
        int score = 1 + gb_fetched_is(row, "device", info->id) +
                    2 * gb_fetched_is(row, "uuid", info->uuid) +
                    4 * gb_fetched_is(row, "device_name", info->name);
        if (gb_fetched_is(row, "platform", info->platform) && score > best_score) {
            best = info;
            best_score = score;
        }
    }
    gb_copy_text(id, size, best ? best->id : "cpu");
    if (!best)
        gb_progress_notice("there is nothing like %s (%s) here, so the cpu stands in",
                           gb_fetched_text(row, "device"), gb_fetched_text(row, "device_name"));
    gb_list_free(&found);
}

static const char *stand_in_for(planner *self, const json_t *row) {
    const char *stored = gb_fetched_text(row, "device");
    if (!json_object_get(self->stand_ins, stored)) {
        char id[sizeof((gb_device_info){0}).id], *devices = self->plan->devices;
        choose_stand_in(row, self->request->limits.threads, id, sizeof id);
        json_object_set_new_nocheck(self->stand_ins, stored, json_string(id));
        if (!gb_list_allows(devices, id))
            gb_append_text(devices, sizeof self->plan->devices, "%s%s", *devices ? "," : "", id);
    }
    return gb_fetched_text(self->stand_ins, stored);
}

static void note_redefinition(json_t *row, const gb_algorithm *algorithm) {
    const gb_reference *reference = algorithm->reference;
    if (reference->redefined_in &&
        strverscmp(gb_fetched_text(row, "version"), reference->redefined_in) < 0)
        json_object_set_new(row, "redefinition",
                            json_sprintf("the definition of %s changed in gpubench %s: %s",
                                         algorithm->name, reference->redefined_in,
                                         reference->redefinition));
}

static gb_status add_row(planner *self, json_t *row) {
    gb_planned_case *planned = NULL;
    if (find_case(self, row, &planned) || !planned)
        return gb_failure();
    note_redefinition(row, planned->algorithm);
    gb_planned_variant wanted = {.variant = planned->algorithm->variants};
    if (!self->request->devices)
        gb_copy_text(wanted.device, sizeof wanted.device, stand_in_for(self, row));
    if (gb_fetched_is(row, "variant", GB_REFERENCE_VARIANT)) {
        planned->skips_reference = false;
        return GB_OK;
    }
    while (wanted.variant->name && !gb_fetched_is(row, "variant", wanted.variant->name))
        wanted.variant++;
    if (!wanted.variant->name)
        return fail_unknown(row, "variant");
    if (gb_read_stored_values(wanted.variant->settings, gb_fetched_text(row, "settings"), false,
                              &wanted.settings))
        return gb_failure();
    if (json_object_get(row, "gate_threshold"))
        gb_append_text(wanted.gate_threshold, sizeof wanted.gate_threshold, "%.9g",
                       gb_fetched_real(row, "gate_threshold"));
    gb_plan_add_variant(planned, &wanted);
    return GB_OK;
}

gb_status gb_plan_replay(json_t *measured, const gb_run_request *request, gb_replay_plan *plan) {
    *plan = (gb_replay_plan){.cases = {.item_size = sizeof(gb_planned_case)}};
    gb_copy_text(plan->devices, sizeof plan->devices, request->devices ? request->devices : "");
    planner self = {measured, request, plan, {.item_size = sizeof(int64_t)}, json_object()};
    gb_status status = GB_OK;
    size_t planned = 0;
    for (size_t i = 0; i < json_array_size(measured) && status != GB_BAD_INPUT; i++) {
        json_t *row = json_array_get(measured, i);
        status = add_row(&self, row);
        planned += !status;
        if (status)
            json_object_set_new(row, "obstacle", json_string_nocheck(gb_error_message()));
    }
    json_decref(self.stand_ins);
    gb_list_free(&self.case_ids);
    return planned && status != GB_BAD_INPUT ? GB_OK : status;
}
