#include "cli/command.h"

extern const gb_command gb_devices_command, gb_list_command, gb_run_command, gb_tune_command,
    gb_runs_command, gb_show_command, gb_compare_command, gb_gate_command, gb_calibrate_command,
    gb_history_command, gb_replay_command, gb_generate_command, gb_import_command,
    gb_submit_command, gb_merge_command, gb_kernels_command, gb_plot_command, gb_report_command,
    gb_export_command, gb_worker_command;

static const gb_command *const commands[] = {
    &gb_devices_command, &gb_list_command,   &gb_run_command,
    &gb_tune_command,    &gb_runs_command,   &gb_show_command,
    &gb_compare_command, &gb_gate_command,   &gb_calibrate_command,
    &gb_history_command, &gb_replay_command, &gb_generate_command,
    &gb_import_command,  &gb_submit_command, &gb_merge_command,
    &gb_kernels_command, &gb_plot_command,   &gb_report_command,
    &gb_export_command,  &gb_worker_command, NULL};

int main(int argc, char **argv) {
    return gb_dispatch(commands, argc, argv);
}
