#include "cli/command.h"

static gb_status show(gb_invocation *invocation) {
    return gb_fail(GB_FAILED, "cannot read %s yet", invocation->database);
}

const gb_command gb_show_command = {
    .name = "show",
    .summary = "show a stored run",
    .prints_results = true,
    .run = show,
};
