#include "cli/command.h"

static gb_status plot(gb_invocation *invocation) {
    return gb_fail(GB_FAILED, "cannot read %s yet", invocation->database);
}

const gb_command gb_plot_command = {
    .name = "plot",
    .summary = "draw stored runs",
    .prints_results = true,
    .run = plot,
};
