/* A group's local memory, which only a kernel can reach. */
#include "base/text.h"
#include "device/state.h"

enum { GROUP_SIZE = 64, GROUPS_EACH = 32 };

/* With enough groups to meet every unit, and to fill all the memory that a GPU's units have. */
static gb_status soil(gb_device *device, int64_t word, bool must_meet_all) {
    gb_audit *audit = &device->audit;
    int64_t units = device->info.compute_units,
            awaited = must_meet_all && device->info.is_cpu ? units : 0;
    gb_buffer room = {.kind = GB_MEMORY_DEVICE, .bytes = 8 * units};
    void *kernel = NULL;
    if ((!audit->arrived && gb_device_allocate(device, room, false, &audit->arrived)) ||
        gb_find_own_kernel(device, "soil.cl", "soil", &kernel))
        return gb_failure();
    const gb_arg args[] = {
        gb_arg_i64(word), gb_arg_i64(awaited), gb_arg_buffer(audit->arrived), {0}};
    gb_submission clear = {.kind = GB_FILL, .buffer = audit->arrived, .bytes = room.bytes};
    gb_submission launch = {.kind = GB_LAUNCH,
                            .buffer = audit->arrived,
                            .kernel = kernel,
                            .grid = {awaited ? awaited : GROUPS_EACH * units, GROUP_SIZE},
                            .args = args};
    return awaited && gb_submit_unseen(device, clear) ? gb_failure()
                                                      : gb_run_unseen(device, launch);
}

static bool can_soil(const gb_device *device) {
    return !device->info.runs_c && device->info.max_group_size >= GROUP_SIZE;
}

gb_status gb_device_soil_local_memory(gb_device *device, int round, bool must_meet_all) {
    int64_t word = INT64_C(0x01010101) * gb_garbage_for(device, device->buffers->len, round);
    return can_soil(device) ? soil(device, word, must_meet_all) : GB_OK;
}

/* The most bytes that have changed for any thread since the last such call. */
static gb_status survey(gb_device *device, int64_t *changed) {
    size_t units = device->info.compute_units;
    g_autofree uint32_t *words = gb_new(units, sizeof *words);
    if (soil(device, device->audit.survey_word, true) ||
        gb_fetch_unseen(device, device->audit.arrived, 4 * units, words, 4 * units))
        return gb_failure();
    *changed = 0;
    GB_EACH (count, words, units)
        *changed = MAX(*changed, 4 * (int64_t)*count);
    return GB_OK;
}

/* It can tell only if nothing else writes there between two launches. */
gb_status gb_device_start_survey(gb_device *device, bool *can_tell) {
    const gb_backend *backend = device->backend;
    int64_t changed = 0;
    *can_tell = can_soil(device) && backend->local_bytes && backend->local_bytes(device->state) > 0;
    if (!*can_tell)
        return GB_OK;
    /* A thread that a launch has missed must not be known by an earlier survey's word. */
    device->audit.survey_word = GB_FIRST_GARBAGE << 24 | g_random_int() >> 8;
    if (soil(device, device->audit.survey_word, true) || survey(device, &changed))
        return gb_failure();
    *can_tell = changed == 0;
    device->audit.local_bytes = backend->local_bytes(device->state);
    return GB_OK;
}

gb_status gb_device_end_survey(gb_device *device, gb_finding *finding) {
    int64_t declared = device->backend->local_bytes(device->state) - device->audit.local_bytes;
    int64_t changed = 0;
    *finding = (gb_finding){0};
    if (survey(device, &changed))
        return gb_failure();
    if (changed > declared)
        gb_append_text(finding->text, sizeof finding->text,
                       "out-of-bounds write: a group changes %lld bytes of local memory, and its "
                       "arrays have %lld",
                       (long long)changed, (long long)declared);
    return GB_OK;
}
