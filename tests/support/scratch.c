#include "support/test.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/list.h"
#include "base/text.h"

static char *folder;
static gb_list paths = {.item_size = sizeof(char *)};

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static const char *keep(char *path) {
    gb_list_add(&paths, &path);
    return path;
}

const char *scratch_path(const char *name) {
    if (!folder) {
        folder = gb_format("%s/gpubench-test-XXXXXX", P_tmpdir);
        assert_non_null(mkdtemp(folder));
        assert_int_equal(atexit(remove_folder), 0);
    }
    return keep(gb_format("%s/%s", folder, name));
}

const char *scratch_bytes(const char *name, const void *bytes, size_t size) {
    const char *path = scratch_path(name);
    assert_ok(gb_write_file(path, bytes, size));
    return path;
}

const char *scratch_text(const char *name, const char *text) {
    return scratch_bytes(name, text, strlen(text));
}

const char *public_data(const char *name) {
    const char *root = getenv("GPUBENCH_DATA");
    return root && *root ? keep(gb_format("%s/%s", root, name)) : NULL;
}

void check_ok(gb_status status, const char *file, int line) {
    if (status) {
        print_error("failed: %s\n", gb_error_message());
        _fail(file, line);
    }
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (!text || !strstr(text, part)) {
        print_error("\"%s\" is missing from:\n%s\n", part, text ? text : "(null)");
        _fail(file, line);
    }
}
