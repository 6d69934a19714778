#include <limits.h>

#include "cli/command.h"
#include "run/kernel_files.h"

static const char *folder;

static const struct poptOption options[] = {
    {"out", 0, POPT_ARG_STRING, &folder, 0,
     "write them here, for --kernels; without it they are listed", "DIR"},
    POPT_TABLEEND,
};

static gb_status kernels(gb_invocation *invocation) {
    if (folder && !*folder)
        return gb_fail(GB_BAD_INPUT, "--out needs a folder's name");
    return gb_write_embedded_kernels(invocation->arguments, folder, stdout);
}

const gb_command gb_kernels_command = {
    .name = "kernels",
    .summary = "list the embedded kernel sources, or write them out to start from",
    .arguments = "[FILE|FOLDER...]",
    .most_arguments = INT_MAX,
    .options = options,
    .run = kernels,
};
