#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "support/test.h"

static void writing_makes_folders_and_replaces_the_file(void **state) {
    (void)state;
    const char *path = scratch_path("a/b/file");
    assert_ok(gb_write_file(path, "longer than the next", 20));
    assert_ok(gb_write_file(path, "x\0y", 3));
    char *contents = NULL;
    size_t size = 0;
    assert_ok(gb_read_file(path, 3, &contents, &size));
    assert_int_equal(size, 3);
    assert_memory_equal(contents, "x\0y", 4);
    free(contents);
}

static void a_failed_write_leaves_nothing_behind(void **state) {
    (void)state;
    assert_ok(gb_make_folders(scratch_path("taken/folder")));
    assert_int_equal(gb_write_file(scratch_path("taken/folder"), "x", 1), GB_FAILED);
    assert_contains(gb_error_message(), "cannot write");
    glob_t found;
    assert_int_equal(glob(scratch_path("taken/*"), 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    globfree(&found);
}

static void what_cannot_be_read_is_bad_input(void **state) {
    (void)state;
    char *contents = NULL;
    size_t size = 0;
    assert_int_equal(gb_read_file(scratch_text("big", "1234"), 3, &contents, &size), GB_BAD_INPUT);
    assert_contains(gb_error_message(), "larger than the limit of 3 B");
    assert_null(contents);
    assert_int_equal(gb_read_file(scratch_path("absent"), 3, &contents, &size), GB_BAD_INPUT);
    assert_contains(gb_error_message(), "No such file");
    assert_int_equal(gb_read_file(scratch_path("."), 3, &contents, &size), GB_BAD_INPUT);
    assert_contains(gb_error_message(), "Is a directory");
}

static void expect_cache_path(const char *expected) {
    char *path = gb_cache_path("kind", "name");
    assert_string_equal(path, expected);
    free(path);
}

static void the_cache_follows_the_environment(void **state) {
    (void)state;
    setenv("GPUBENCH_CACHE", "/own", 1);
    setenv("XDG_CACHE_HOME", "/xdg", 1);
    expect_cache_path("/own/kind/name");
    setenv("GPUBENCH_CACHE", "", 1);
    expect_cache_path("/xdg/gpubench/kind/name");
    unsetenv("XDG_CACHE_HOME");
    setenv("HOME", ".", 1);
    expect_cache_path("./.cache/gpubench/kind/name");
    setenv("HOME", scratch_path("absent"), 1);
    expect_cache_path(".gpubench-cache/kind/name");
}

static void writing_spares_links_pipes_permissions_and_databases(void **state) {
    (void)state;
    const char *real = scratch_text("real", "old"), *link = scratch_path("link"),
               *pipe = scratch_path("pipe");
    assert_int_equal(chmod(real, 0600) || symlink(real, link) || mkfifo(pipe, 0600), 0);
    assert_ok(gb_write_file(link, "newer", 5));
    struct stat file;
    assert_int_equal(stat(real, &file), 0);
    assert_true(file.st_size == 5 && (file.st_mode & ACCESSPERMS) == 0600);

    int reader = open(pipe, O_RDONLY | O_NONBLOCK);
    char got[8] = "";
    assert_ok(gb_write_file(pipe, "through", 7));
    assert_int_equal(read(reader, got, 7), 7);
    close(reader);

    assert_fails(gb_write_file(scratch_bytes("a.db", "SQLite format 3", 16), "x", 1), GB_BAD_INPUT,
                 "is a database");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writing_spares_links_pipes_permissions_and_databases),
        cmocka_unit_test(writing_makes_folders_and_replaces_the_file),
        cmocka_unit_test(a_failed_write_leaves_nothing_behind),
        cmocka_unit_test(what_cannot_be_read_is_bad_input),
        cmocka_unit_test(the_cache_follows_the_environment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
