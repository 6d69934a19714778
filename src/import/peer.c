#include "import/peer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "results/summary.h"
#include "run/measurement.h"
#include "run/replay.h"

typedef struct {
    gb_peer_result peer;
    const gb_measurement_record *ours; /* of its case and device */
} arrival;

typedef struct {
    gb_store *store;
    int64_t run_id;
    gb_list measurements;
    gb_list arrivals;
} importer;

static bool is_beside(const gb_measurement_record *row, const gb_peer_result *peer) {
    return g_str_equal(row->problem.name, peer->name) &&
           g_str_equal(row->problem.input_digest, peer->input_digest) &&
           g_str_equal(row->device->id, peer->device);
}

static gb_status find_place(const importer *self, arrival *newest) {
    const gb_peer_result *peer = &newest->peer;
    bool is_known = false;
    for (size_t i = 0; i < self->measurements.count; i++) {
        const gb_measurement_record *row = gb_measurement_at(&self->measurements, i);
        if (!is_beside(row, peer))
            continue;
        is_known |= g_str_equal(row->variant, peer->variant);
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
    if (!g_str_equal(newest->ours->run->host, peer->host))
        return gb_fail(GB_BAD_INPUT, "it was timed on the host %s, and run %" PRId64 " on %s",
                       peer->host, self->run_id, newest->ours->run->host);
    const gb_device_info *device = newest->ours->device;
    if (device->is_cpu && peer->threads != device->compute_units)
        return gb_fail(GB_BAD_INPUT, "it had %g threads, and run %" PRId64 " had %d", peer->threads,
                       self->run_id, device->compute_units);
    return GB_OK;
}

static gb_status blame(const arrival *each, gb_status status) {
    return status ? gb_fail(status, "%s: %s", each->peer.path, gb_error_message()) : GB_OK;
}

static gb_status add_file(importer *self, const char *path) {
    arrival *added = gb_list_add(&self->arrivals, &(arrival){0});
    if (gb_read_peer_result(path, &added->peer))
        return gb_failure();
    return blame(added, find_place(self, added));
}

/* Makes the input of the first one's case again, once for all those that share it. */
static gb_status check_case(const importer *self, const gb_algorithm *const *algorithms,
                            arrival *first, const arrival *end) {
    gb_list cases = {.item_size = sizeof(gb_planned_case)};
    g_autofree gb_ready_case *ready = gb_new(1, sizeof *ready);
    gb_status status = GB_OK;
    if (gb_plan_stored_case(algorithms, &self->measurements, first->ours, NULL, &cases) ||
        gb_case_open(cases.items, ready))
        status = blame(first, gb_failure());
    for (arrival *each = first; each < end && !status; each++)
        if (each->ours->case_id == first->ours->case_id)
            status = blame(each, gb_check_peer(ready, &each->peer));
    gb_case_close(ready);
    gb_plan_free(&cases);
    return status;
}

static gb_status store_peer(const importer *self, arrival *each) {
    const gb_measurement_record *ours = each->ours;
    gb_measurement_record *record = &each->peer.record;
    record->problem = ours->problem;
    record->device = ours->device; /* so that it shares its ceilings */
    record->input_path = ours->input_path;
    record->input_note = ours->input_note;
    record->variant = each->peer.variant;
    record->settings = "{}";
    record->promise = gb_promise_name(GB_TOLERANCE);
    record->message = each->peer.message;
    record->least_bytes = ours->least_bytes;
    record->operations = ours->operations;
    record->arithmetic = ours->arithmetic;
    record->origin = GB_ORIGIN_PEER;
    gb_summarise(record);
    return gb_store_add_measurement(self->store, self->run_id, record);
}

gb_status gb_import_peers(const gb_algorithm *const *algorithms, const char *const *paths,
                          gb_store *store, int64_t run_id, bool *is_any_wrong) {
    importer self = {store, run_id, {0}, {.item_size = sizeof(arrival)}};
    gb_status status = gb_load_stored((gb_stored_run){store, run_id}, &self.measurements);
    for (; *paths && !status; paths++)
        status = add_file(&self, *paths);
    arrival *all = self.arrivals.items;
    size_t count = self.arrivals.count;
    for (size_t i = 0; i < count && !status; i++)
        if (!*all[i].peer.message)
            status = check_case(&self, algorithms, &all[i], all + count);
    for (size_t i = 0; i < count; i++) {
        status = status ? status : store_peer(&self, &all[i]);
        *is_any_wrong |= !status && all[i].peer.record.result == GB_RESULT_WRONG;
        gb_free_peer_result(&all[i].peer);
    }
    gb_list_free(&self.arrivals);
    gb_free_measurements(&self.measurements);
    return status;
}
