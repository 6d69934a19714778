#include "run/devices.h"
#include "base/host.h"
#include "cli/command.h"
#include "device/backend.h"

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
    {0},
};

enum { COLUMN_COUNT = sizeof columns / sizeof *columns - 1 };

static void add_device(gb_table *table, const gb_device_info *info) {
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
    };
    gb_table_add_row(table, cells);
}

static void add_absence(gb_table *table, const char *backend, const char *reason) {
    const gb_cell cells[COLUMN_COUNT] = {gb_text_cell(backend), gb_text_cell(backend),
                                         gb_boolean_cell(false), gb_text_cell("(absent)"),
                                         [COLUMN_COUNT - 1] = gb_text_cell(reason)};
    gb_table_add_row(table, cells);
}

static gb_status list_devices(gb_invocation *invocation) {
    gb_table table = gb_table_new("devices", columns);
    for (const gb_backend *const *backend = gb_backends; *backend; backend++) {
        gb_list found = {.item_size = sizeof(gb_device_info)};
        if (gb_discover((*backend)->name, gb_host_cores(), &found))
            add_absence(&table, (*backend)->name, gb_error_message());
        else
            for (size_t i = 0; i < found.count; i++)
                add_device(&table, (gb_device_info *)found.items + i);
        gb_list_free(&found);
    }
    gb_table_print(&table, invocation->format, stdout);
    gb_table_free(&table);
    return GB_OK;
}

const gb_command gb_devices_command = {
    .name = "devices",
    .summary = "list the devices, and say why a backend is absent",
    .prints_results = true,
    .run = list_devices,
};
