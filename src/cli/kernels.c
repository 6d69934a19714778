#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/embedded.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/command.h"

static const char *folder;

static const struct poptOption options[] = {
    {"out", 0, POPT_ARG_STRING, &folder, 0,
     "write them here, for --kernels; without it they are listed", "DIR"},
    POPT_TABLEEND,
};

static bool is_named_by(const char *name, const char *wanted) {
    size_t length = strlen(wanted);
    length -= length && wanted[length - 1] == '/';
    return strncmp(name, wanted, length) == 0 && (name[length] == '/' || name[length] == '\0');
}

static gb_status check_names(const char *const *wanted) {
    gb_list names = {.item_size = sizeof(char *)};
    for (const gb_embedded_file *file = gb_embedded_kernels; file->name; file++)
        gb_list_add(&names, &file->name);
    gb_status status = GB_OK;
    for (; *wanted && !status; wanted++) {
        const gb_embedded_file *file = gb_embedded_kernels;
        while (file->name && !is_named_by(file->name, *wanted))
            file++;
        if (!file->name)
            status = gb_fail_unknown("kernel file or folder", *wanted, names.items, names.count);
    }
    gb_list_free(&names);
    return status;
}

/* A file that is there may hold the user's work. */
static gb_status write_out(const gb_embedded_file *file) {
    char *path = gb_format("%s/%s", folder, file->name);
    bool exists = access(path, F_OK) == 0;
    gb_status status = exists ? GB_OK : gb_write_file(path, file->text, strlen(file->text));
    if (exists)
        fprintf(stderr, "gpubench: %s is there already, and is kept\n", path);
    else if (!status)
        puts(path);
    free(path);
    return status;
}

static gb_status kernels(gb_invocation *invocation) {
    if (folder && !*folder)
        return gb_fail(GB_BAD_INPUT, "--out needs a folder's name");
    if (check_names(invocation->arguments))
        return gb_failure();
    for (const gb_embedded_file *file = gb_embedded_kernels; file->name; file++) {
        bool is_wanted = invocation->argument_count == 0;
        for (int i = 0; i < invocation->argument_count; i++)
            is_wanted |= is_named_by(file->name, invocation->arguments[i]);
        if (is_wanted && !folder)
            puts(file->name);
        else if (is_wanted && write_out(file))
            return gb_failure();
    }
    return GB_OK;
}

const gb_command gb_kernels_command = {
    .name = "kernels",
    .summary = "list the embedded kernel sources, or write them out to start from",
    .arguments = "[FILE|FOLDER...]",
    .most_arguments = INT_MAX,
    .options = options,
    .run = kernels,
};
