#include "support/test.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/files.h"
#include "base/text.h"

static char *folder;
static GSList *paths;

/* A test that is started by hand must leave the user's cache and database alone too. */
__attribute__((constructor)) static void isolate(void) {
    setenv("GPUBENCH_CACHE", TEST_CACHE, 1);
    unsetenv("GPUBENCH_DB");
    setenv("GPUBENCH_LOCK", "none", 1); /* tests run side by side, and judge no real times */
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static const char *keep(char *path) {
    paths = g_slist_prepend(paths, path);
    return path;
}

const char *scratch_path(const char *name) {
    if (!folder) {
        folder = g_strdup_printf("%s/gpubench-test-XXXXXX", P_tmpdir);
        assert_non_null(mkdtemp(folder));
        assert_int_equal(atexit(remove_folder), 0);
    }
    return keep(g_strdup_printf("%s/%s", folder, name));
}

const char *scratch_bytes(const char *name, const void *bytes, size_t size) {
    const char *path = scratch_path(name);
    assert_ok(gb_write_file(path, bytes, size));
    return path;
}

const char *scratch_text(const char *name, const char *text) {
    return scratch_bytes(name, text, strlen(text));
}

char *contents_of(const char *path, size_t *size) {
    char *contents = NULL;
    size_t ignored = 0;
    assert_ok(gb_read_file(path, 16 << 20, &contents, size ? size : &ignored));
    return contents;
}

const char *text_of(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    assert_true(length >= 0);
    return keep(text);
}

int count_of(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

int skip_all(const char *reason) {
    printf("skipped: %s\n", reason);
    return TEST_SKIPPED;
}

const char *public_data(const char *name) {
    const char *root = getenv("GPUBENCH_DATA");
    return root && *root ? keep(g_strdup_printf("%s/%s", root, name)) : NULL;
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

void check_fails(gb_status status, gb_status expected, const char *part, const char *file,
                 int line) {
    _assert_int_equal(status, expected, file, line);
    check_contains(gb_error_message(), part, file, line);
}
