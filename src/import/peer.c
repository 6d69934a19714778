#include "import/peer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "replay/plan.h"
#include "results/query.h"
#include "results/summary.h"
#include "run/measurement.h"

typedef struct {
    gb_peer_result peer;
    const json_t *ours; /* a measured row of its case and device */
    gb_device_info device;
} arrival;

typedef struct {
    gb_store *store;
    int64_t run_id;
    json_t *measured;
    gb_list arrivals;
} importer;

static bool is_beside(const json_t *row, const gb_peer_result *peer) {
    return gb_fetched_is(row, "name", peer->name) &&
           gb_fetched_is(row, "input_digest", peer->input_digest) &&
           gb_fetched_is(row, "device", peer->device);
}

static gb_status find_place(const importer *self, arrival *newest) {
    const gb_peer_result *peer = &newest->peer;
    bool is_known = false;
    for (size_t i = 0; i < json_array_size(self->measured); i++) {
        const json_t *row = json_array_get(self->measured, i);
        if (!is_beside(row, peer))
            continue;
        is_known |= gb_fetched_is(row, "variant", peer->variant);
        newest->ours = newest->ours ? newest->ours : row;
    }
    if (!newest->ours)
        return gb_fail(GB_BAD_INPUT, "run %" PRId64 " has no result on %s for %s with that input",
                       self->run_id, peer->device, peer->name);
    for (const arrival *earlier = self->arrivals.items; earlier < newest; earlier++)
        is_known |=
            earlier->ours == newest->ours && strcmp(earlier->peer.variant, peer->variant) == 0;
    if (is_known)
        return gb_fail(GB_BAD_INPUT, "its case has a result of %s on %s already", peer->variant,
                       peer->device);
    if (!gb_fetched_is(newest->ours, "host", peer->host))
        return gb_fail(GB_BAD_INPUT, "it was timed on the host %s, and run %" PRId64 " on %s",
                       peer->host, self->run_id, gb_fetched_text(newest->ours, "host"));
    return GB_OK;
}

static void read_device_row(gb_rows *row, gb_device_info *info) {
#define TEXT(field, column)                                                                        \
    gb_copy_text(info->field, sizeof info->field,                                                  \
                 gb_row_is_null(row, column) ? "" : gb_row_text(row, column))
    TEXT(id, "device");
    TEXT(backend, "backend");
    TEXT(name, "name");
    TEXT(vendor, "vendor");
    TEXT(platform, "platform");
    TEXT(driver, "driver");
    TEXT(compiler, "compiler");
    TEXT(uuid, "uuid");
    TEXT(stack_digest, "stack_digest");
#undef TEXT
    const char *isa = gb_row_text(row, "isa");
    info->runs_c = isa;
    for (gb_isa each = GB_ISA_PLAIN; isa && each <= GB_ISA_AVX512; each++)
        if (strcmp(isa, gb_isa_name(each)) == 0)
            info->isa = each;
    info->is_cpu = gb_row_integer(row, "is_cpu");
    info->has_f64 = gb_row_integer(row, "has_f64");
    info->has_atomics64 = gb_row_integer(row, "has_atomics64");
    info->keeps_subnormals = gb_row_integer(row, "keeps_subnormals");
    info->compute_units = (int)gb_row_integer(row, "compute_units");
    info->max_group_size = (int)gb_row_integer(row, "max_group_size");
    info->memory_bytes = gb_row_integer(row, "memory_bytes");
    info->max_allocation_bytes = gb_row_integer(row, "max_allocation_bytes");
    info->local_memory_bytes = gb_row_integer(row, "local_memory_bytes");
    info->cache_bytes = gb_row_integer(row, "cache_bytes");
}

/* The very row of ours, so that the peer shares its ceilings. */
static gb_status read_device(const importer *self, const arrival *each, gb_device_info *info) {
    *info = (gb_device_info){0};
    gb_rows *rows = gb_store_query(self->store, GB_QUERY_DEVICES, self->run_id);
    while (gb_rows_next(rows))
        if (gb_row_integer(rows, "id") == gb_fetched_integer(each->ours, "device_id"))
            read_device_row(rows, info);
    if (gb_rows_close(rows))
        return gb_failure();
    if (info->is_cpu && each->peer.threads != info->compute_units)
        return gb_fail(GB_BAD_INPUT, "it had %g threads, and run %" PRId64 " had %d",
                       each->peer.threads, self->run_id, info->compute_units);
    return GB_OK;
}

static gb_status blame(const arrival *each, gb_status status) {
    return status ? gb_fail(status, "%s: %s", each->peer.path, gb_error_message()) : GB_OK;
}

static gb_status add_file(importer *self, const char *path) {
    arrival *added = gb_list_add(&self->arrivals, &(arrival){0});
    if (gb_read_peer_result(path, &added->peer))
        return gb_failure();
    if (find_place(self, added) || read_device(self, added, &added->device))
        return blame(added, gb_failure());
    return GB_OK;
}

/* Makes the input of the first one's case again, once for all those that share it. */
static gb_status check_case(const gb_algorithm *const *algorithms, arrival *first,
                            const arrival *end) {
    json_t *rows = json_pack("[o]", json_deep_copy(first->ours));
    json_object_set_new(json_array_get(rows, 0), "variant", json_string(GB_REFERENCE_VARIANT));
    gb_replay_plan plan;
    gb_ready_case *ready = gb_new(1, sizeof *ready);
    gb_status status = GB_OK;
    if (gb_plan_replay(rows, &(gb_run_request){.algorithms = algorithms, .devices = "reference"},
                       &plan) ||
        gb_case_open(plan.cases.items, ready))
        status = blame(first, gb_failure());
    for (arrival *each = first; each < end && !status; each++)
        if (gb_fetched_agree(each->ours, first->ours, "case_id"))
            status = blame(each, gb_check_peer(ready, &each->peer));
    gb_case_close(ready);
    free(ready);
    gb_plan_free(&plan.cases);
    json_decref(rows);
    return status;
}

static gb_status store_peer(const importer *self, arrival *each) {
    const json_t *ours = each->ours;
    gb_measurement_record *record = &each->peer.record;
    record->problem = (gb_case_record){.algorithm = gb_fetched_text(ours, "algorithm"),
                                       .name = each->peer.name,
                                       .parameters = gb_fetched_text(ours, "parameters"),
                                       .input_digest = each->peer.input_digest,
                                       .seed = gb_fetched_integer(ours, "seed")};
    record->device = &each->device;
    record->input_path = gb_fetched_text(ours, "input_path");
    record->input_note = gb_fetched_text(ours, "input_note");
    record->variant = each->peer.variant;
    record->settings = "{}";
    record->promise = gb_promise_name(GB_TOLERANCE);
    record->message = each->peer.message;
    record->least_bytes = gb_fetched_real(ours, "least_bytes");
    record->operations = gb_fetched_real(ours, "operations");
    record->arithmetic = gb_fetched_text(ours, "arithmetic");
    record->origin = GB_ORIGIN_PEER;
    gb_summarise(record);
    return gb_store_add_measurement(self->store, self->run_id, record);
}

gb_status gb_import_peers(const gb_algorithm *const *algorithms, const char *const *paths,
                          gb_store *store, int64_t run_id, bool *is_any_wrong) {
    importer self = {store, run_id, NULL, {.item_size = sizeof(arrival)}};
    gb_status status = gb_store_fetch(store, GB_FETCH_MEASURED, run_id, &self.measured);
    for (; *paths && !status; paths++)
        status = add_file(&self, *paths);
    arrival *all = self.arrivals.items;
    size_t count = self.arrivals.count;
    for (size_t i = 0; i < count && !status; i++)
        if (!*all[i].peer.message)
            status = check_case(algorithms, &all[i], all + count);
    for (size_t i = 0; i < count; i++) {
        status = status ? status : store_peer(&self, &all[i]);
        *is_any_wrong |= !status && all[i].peer.record.result == GB_RESULT_WRONG;
        gb_free_peer_result(&all[i].peer);
    }
    gb_list_free(&self.arrivals);
    json_decref(self.measured);
    return status;
}
