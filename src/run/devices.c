#include "run/devices.h"

#include <stdlib.h>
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

static void add_listing(GArray *listings, const char *backend, int threads, GArray *found) {
    gb_task *task = gb_append(listings, &(gb_task){.job.kind = GB_JOB_LIST,
                                                   .limits = {threads, LISTING_SECONDS},
                                                   .receive = receive_device,
                                                   .context = found});
    gb_copy_text(task->job.device.backend, sizeof task->job.device.backend, backend);
}

/* Each driver takes a while to start, and mostly waits. */
static gb_status run_listings(GArray *listings) {
    gb_progress_task("devices");
    gb_status status = gb_run_tasks(listings, MOST_BACKENDS);
    gb_progress_clear();
    return status;
}

static gb_status status_of(const gb_task *task) {
    return task->verdict.result == GB_RESULT_OK
               ? GB_OK
               : gb_fail(GB_UNSUPPORTED, "%s", task->verdict.message);
}

gb_status gb_discover(const char *backend, int threads, GArray *devices) {
    g_autoptr(GArray) listings = GB_ARRAY_OF(gb_task);
    add_listing(listings, backend, threads, devices);
    return run_listings(listings) ? gb_failure() : status_of((gb_task *)listings->data);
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

static gb_status fail_absent(const char *item, const GArray *found) {
    char present[2048] = "";
    for (size_t i = 0; i < found->len; i++) {
        const gb_device_info *info = (const gb_device_info *)found->data + i;
        gb_append_text(present, sizeof present, "%s%s (%s%s%s)", i ? ", " : "", info->id,
                       info->platform, *info->platform ? ": " : "", info->name);
    }
    return gb_fail(GB_FAILED, "there is no device %s; this machine has %s", item, present);
}

static gb_status choose_from(const gb_task *listed, const char *item, GArray *chosen) {
    bool is_named = strcmp(item, "all") != 0, is_found = false;
    const GArray *found = listed->context;
    gb_status status = status_of(listed);
    for (size_t i = 0; i < found->len && !status; i++) {
        const gb_device_info *info = (const gb_device_info *)found->data + i;
        if (gb_selects_device(item, (gb_device_names){info->backend, info->id, info->name,
                                                      info->platform, info->vendor})) {
            choose(chosen, info, is_named);
            is_found = true;
        }
    }
    if (status == GB_UNSUPPORTED && !is_named) {
        gb_progress_notice("%s is left out: %s", listed->job.device.backend, gb_error_message());
        status = GB_OK;
    } else if (status) {
        status = gb_fail(GB_FAILED, "there is no device %s: %s", item, gb_error_message());
    } else if (!is_found) {
        status = fail_absent(item, found);
    }
    return status;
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

gb_status gb_choose_devices(const char *list, int threads, GArray *chosen) {
    if (gb_check_device_names(list))
        return gb_failure();
    g_auto(GStrv) items = gb_split_commas(list);
    g_autoptr(GArray) listings = GB_OWNING_ARRAY_OF(gb_task, clear_listing);
    for (const gb_backend *const *backend = gb_backends; *backend; backend++) {
        bool is_wanted = false;
        for (char **item = items; *item; item++)
            is_wanted |= names_backend(*item, (*backend)->name);
        if (is_wanted)
            add_listing(listings, (*backend)->name, threads, GB_ARRAY_OF(gb_device_info));
    }
    if (run_listings(listings))
        return gb_failure();
    for (char **item = items; *item; item++)
        GB_EACH_IN (const gb_task, listed, listings)
            if (names_backend(*item, listed->job.device.backend) &&
                choose_from(listed, *item, chosen))
                return gb_failure();
    return GB_OK;
}

static const gb_column columns[] = {
    {.key = "device", .heading = "device"},
    {.key = "backend"},
    {.key = "available"},
    {.key = "name", .heading = "name"},
    {.key = "vendor"},
    {.key = "platform", .heading = "platform", .hides_if_empty = true},
    {.key = "compute_units", .heading = "units"},
    {.key = "memory_bytes", .heading = "memory"},
    {.key = "max_allocation_bytes"},
    {.key = "local_memory_bytes"},
    {.key = "cache_bytes"},
    {.key = "f64"},
    {.key = "uuid"},
    {.key = "compiler", .heading = "compiler"},
    {.key = "driver", .heading = "driver", .place = GB_BELOW_ROW},
    {.key = "reason", .heading = "absent because", .place = GB_BELOW_ROW, .hides_if_empty = true},
    {.key = "timer", .heading = "timer"},
    {.key = "tick_ns", .heading = "tick"},
    {.key = "floor_ns", .heading = "floor"},
    {.key = "overhead_ns"},
    {.key = "timer_note", .heading = "timer", .place = GB_BELOW_ROW, .hides_if_empty = true},
    {0},
};

enum { COLUMN_COUNT = sizeof columns / sizeof *columns - 1, REASON_COLUMN = 15 };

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
    if (gb_run_task(&task) || status_of(&task))
        gb_copy_text(found.note, sizeof found.note, gb_error_message());
    return found;
}

static gb_cell clock_cell(int64_t nanoseconds) {
    return nanoseconds > 0 ? gb_duration_cell(nanoseconds) : gb_null_cell();
}

static void add_device(gb_table *table, const gb_device_info *info) {
    gb_device_clock found = clock_of(info);
    const gb_cell cells[COLUMN_COUNT] = {
        gb_text_cell(info->id),
        gb_text_cell(info->backend),
        gb_boolean_cell(true),
        gb_text_cell(info->name),
        gb_text_cell(info->vendor),
        gb_text_cell(info->platform),
        gb_integer_cell(info->compute_units),
        gb_bytes_cell((int64_t)info->memory_bytes),
        gb_bytes_cell((int64_t)info->max_allocation_bytes),
        gb_bytes_cell((int64_t)info->local_memory_bytes),
        gb_bytes_cell((int64_t)info->cache_bytes),
        gb_boolean_cell(info->has_f64),
        gb_text_cell(info->uuid),
        gb_text_cell(info->compiler),
        gb_text_cell(info->driver),
        gb_null_cell(),
        gb_text_cell(gb_timer_names[found.clock.timer]),
        clock_cell(found.clock.tick),
        clock_cell(found.clock.floor),
        clock_cell(found.clock.overhead),
        gb_text_cell(found.note),
    };
    gb_table_add_row(table, cells);
}

static void add_absence(gb_table *table, const char *backend, const char *reason) {
    const gb_cell cells[COLUMN_COUNT] = {
        gb_text_cell(backend), gb_text_cell(backend), gb_boolean_cell(false),
        gb_text_cell("(absent)"), [REASON_COLUMN] = gb_text_cell(reason)};
    gb_table_add_row(table, cells);
}

gb_table gb_describe_devices(void) {
    gb_table table = gb_table_new("devices", columns);
    for (const gb_backend *const *backend = gb_backends; *backend; backend++) {
        g_autoptr(GArray) found = GB_ARRAY_OF(gb_device_info);
        if (gb_discover((*backend)->name, gb_host_cores(), found))
            add_absence(&table, (*backend)->name, gb_error_message());
        else
            for (size_t i = 0; i < found->len; i++)
                add_device(&table, (gb_device_info *)found->data + i);
    }
    return table;
}
