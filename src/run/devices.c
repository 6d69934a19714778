#include "run/devices.h"

#include <string.h>

#include "base/host.h"
#include "base/text.h"
#include "device/clock.h"
#include "run/progress.h"

enum { LISTING_SECONDS = 120, MOST_BACKENDS = 8 };

static void receive_device(void *devices, gb_message_kind kind, const void *payload, size_t size) {
    if (kind == GB_SENT_DEVICE && size == sizeof(gb_device_info))
        gb_append(devices, payload);
}

/* A listing is a task whose context gets a backend's devices. */
static void clear_listing(void *listing) {
    g_array_unref(((gb_task *)listing)->context);
}

/* The backend that an item such as "opencl:1" names; NULL for "all". */
static gb_status backend_of(const char *item, const gb_backend **backend) {
    g_autofree char *name = g_strndup(item, strcspn(item, ":"));
    *backend = gb_backend_named(name);
    if (*backend || strcmp(item, "all") == 0)
        return GB_OK;
    const char *names[MOST_BACKENDS] = {"all"};
    size_t count = 1;
    for (const gb_backend *const *each = gb_backends; *each; each++)
        names[count++] = (*each)->name;
    return gb_fail_unknown("device", name, names, count);
}

static void choose(GArray *chosen, const gb_device_info *info, bool is_named) {
    GB_EACH_IN (gb_chosen_device, device, chosen) {
        if (strcmp(device->info.id, info->id) == 0) {
            device->is_named |= is_named;
            return;
        }
    }
    gb_append(chosen, &(gb_chosen_device){*info, is_named});
}

static gb_status choose_from(const gb_task *listed, const char *item, GArray *chosen) {
    bool is_named = strcmp(item, "all") != 0, is_found = false;
    if (listed->verdict.result != GB_RESULT_OK && is_named)
        return gb_fail(GB_FAILED, "there is no device %s: %s", item, listed->verdict.message);
    if (listed->verdict.result != GB_RESULT_OK) {
        gb_progress_notice("%s is left out: %s", listed->job.device.backend,
                           listed->verdict.message);
        return GB_OK;
    }
    const char *present = "";
    GB_EACH_IN (const gb_device_info, info, (GArray *)listed->context) {
        present =
            gb_join(present, ", ",
                    gb_intern("%s (%s)", info->id, gb_join(info->platform, ": ", info->name)));
        if (gb_selects_device(item, info)) {
            choose(chosen, info, is_named);
            is_found = true;
        }
    }
    return is_found
               ? GB_OK
               : gb_fail(GB_FAILED, "there is no device %s; this machine has %s", item, present);
}

gb_status gb_check_device_names(const char *list) {
    g_auto(GStrv) items = gb_split_commas(list);
    const gb_backend *named = NULL;
    for (char **item = items; *item; item++)
        if (backend_of(*item, &named))
            return gb_failure();
    return GB_OK;
}

static bool names_backend(const char *item, const char *backend) {
    const gb_backend *named = NULL;
    return !backend_of(item, &named) && (!named || g_str_equal(named->name, backend));
}

/* Of the backends that the items name, side by side, since a driver takes a while to start. */
static gb_status list_backends(char *const *items, int threads, GArray **listings) {
    *listings = GB_OWNING_ARRAY_OF(gb_task, clear_listing);
    for (const gb_backend *const *backend = gb_backends; *backend; backend++) {
        char *const *item = items;
        while (*item && !names_backend(*item, (*backend)->name))
            item++;
        if (!*item)
            continue;
        gb_task *task = gb_append(*listings, &(gb_task){.job.kind = GB_JOB_LIST,
                                                        .limits = {threads, LISTING_SECONDS},
                                                        .receive = receive_device,
                                                        .context = GB_ARRAY_OF(gb_device_info)});
        gb_copy_text(task->job.device.backend, sizeof task->job.device.backend, (*backend)->name);
    }
    gb_progress_task("devices");
    gb_status status = gb_run_tasks(*listings, MOST_BACKENDS);
    gb_progress_clear();
    return status;
}

gb_status gb_choose_devices(const char *list, int threads, GArray *chosen) {
    g_auto(GStrv) items = gb_split_commas(list);
    g_autoptr(GArray) listings = NULL;
    if (gb_check_device_names(list) || list_backends(items, threads, &listings))
        return gb_failure();
    for (char **item = items; *item; item++)
        GB_EACH_IN (const gb_task, listed, listings)
            if (names_backend(*item, listed->job.device.backend) &&
                choose_from(listed, *item, chosen))
                return gb_failure();
    return GB_OK;
}

static void receive_clock(void *clock, gb_message_kind kind, const void *payload, size_t size) {
    if (kind == GB_SENT_CLOCK && size == sizeof(gb_device_clock))
        memcpy(clock, payload, size);
}

/* A device that cannot be opened is listed all the same. */
static gb_device_clock clock_of(const gb_device_info *info) {
    gb_device_clock found = {0};
    gb_task task = {{.kind = GB_JOB_CLOCK, .device = *info},
                    .limits = {gb_host_cores(), LISTING_SECONDS},
                    .receive = receive_clock,
                    .context = &found};
    const char *fault = gb_run_task(&task) ? gb_error_message() : task.verdict.message;
    if (*fault)
        gb_copy_text(found.note, sizeof found.note, fault);
    return found;
}

static gb_cell clock_cell(int64_t nanoseconds) {
    return nanoseconds > 0 ? gb_duration_cell(nanoseconds) : gb_null_cell();
}

/* With the reason for its absence, it stands for a backend and has no facts. */
static void add_device(gb_table *table, const gb_device_info *info, const char *reason) {
#define FACT(value) .cell = reason ? gb_null_cell() : (value)
    gb_device_clock found = reason ? (gb_device_clock){0} : clock_of(info);
    GB_ADD_ROW(table, {"device", "device", .cell = gb_text_cell(reason ? info->backend : info->id)},
               {"backend", .cell = gb_text_cell(info->backend)},
               {"available", .cell = gb_boolean_cell(!reason)},
               {"name", "name", .cell = gb_text_cell(reason ? "(absent)" : info->name)},
               {"vendor", .cell = gb_text_cell(info->vendor)},
               {"platform", "platform", gb_text_cell(info->platform), .hides_if_empty = true},
               {"compute_units", "units", FACT(gb_integer_cell(info->compute_units))},
               {"memory_bytes", "memory", FACT(gb_bytes_cell((int64_t)info->memory_bytes))},
               {"max_allocation_bytes", FACT(gb_bytes_cell((int64_t)info->max_allocation_bytes))},
               {"local_memory_bytes", FACT(gb_bytes_cell((int64_t)info->local_memory_bytes))},
               {"cache_bytes", FACT(gb_bytes_cell((int64_t)info->cache_bytes))},
               {"f64", FACT(gb_boolean_cell(info->has_f64))},
               {"uuid", .cell = gb_text_cell(info->uuid)},
               {"compiler", "compiler", .cell = gb_text_cell(info->compiler)},
               {"driver", "driver", gb_text_cell(info->driver), .place = GB_BELOW_ROW},
               {"reason", "absent because", gb_text_cell(reason), .place = GB_BELOW_ROW},
               {"timer", "timer", .cell = gb_text_cell(gb_timer_names[found.clock.timer])},
               {"tick_ns", "tick", .cell = clock_cell(found.clock.tick)},
               {"floor_ns", "floor", .cell = clock_cell(found.clock.floor)},
               {"overhead_ns", .cell = clock_cell(found.clock.overhead)},
               {"timer_note", "timer", gb_text_cell(found.note), .place = GB_BELOW_ROW});
}

gb_status gb_describe_devices(gb_table *table) {
    table->name = "devices";
    g_autoptr(GArray) listings = NULL;
    if (list_backends((char *[]){"all", NULL}, gb_host_cores(), &listings))
        return gb_failure();
    GB_EACH_IN (const gb_task, listed, listings) {
        if (listed->verdict.result != GB_RESULT_OK)
            add_device(table, &listed->job.device, listed->verdict.message);
        else
            GB_EACH_IN (const gb_device_info, info, (GArray *)listed->context)
                add_device(table, info, NULL);
    }
    return GB_OK;
}
