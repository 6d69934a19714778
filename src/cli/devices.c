#include "run/devices.h"
#include "cli/command.h"

static gb_status list_devices(gb_invocation *invocation) {
    gb_table table = gb_describe_devices();
    return gb_print_outcome(invocation, GB_OK, &table);
}

const gb_command gb_devices_command = {
    .name = "devices",
    .summary = "list the devices, and say why a backend is absent",
    .prints_results = true,
    .run = list_devices,
};
