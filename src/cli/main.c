#include "cli/command.h"

extern const gb_command gb_runs_command, gb_show_command, gb_plot_command;

static const gb_command *const commands[] = {
    &gb_runs_command,
    &gb_show_command,
    &gb_plot_command,
    NULL,
};

int main(int argc, char **argv) {
    return gb_dispatch(commands, argc, argv);
}
