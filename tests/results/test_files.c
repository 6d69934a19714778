/* The database as a file: refusals, read-only folders, and other processes. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sqlite3.h>

#include "results/samples.h"
#include "results/store.h"
#include "support/test.h"

enum { WRITERS = 8, NOBODY = 65534 };

static void assert_refused(const char *path, const char *reason) {
    size_t size = 0, later_size = 0;
    char *before = contents_of(path, &size);
    for (gb_store_mode mode = GB_STORE_READ; mode <= GB_STORE_WRITE; mode++) {
        gb_store *store = NULL;
        assert_int_equal(gb_store_open(path, mode, &store), GB_BAD_INPUT);
        assert_contains(gb_error_message(), reason);
        assert_contains(gb_error_message(), path);
    }
    char *after = contents_of(path, &later_size);
    assert_int_equal(size, later_size);
    assert_memory_equal(before, after, size);
    free(before);
    free(after);
}

static void other_files_are_left_untouched(void **state) {
    (void)state;
    char text[5000];
    memset(text, 'x', sizeof text);
    assert_refused(scratch_bytes("byte.db", text, 1), "not a gpubench database");
    assert_refused(scratch_bytes("text.db", text, sizeof text), "not a gpubench database");
    assert_string_equal(ask("other.db", "CREATE TABLE runs (id)"), "");
    assert_refused(scratch_path("other.db"), "not a gpubench database");
    gb_store_close(open_scratch_store("newer.db"));
    assert_string_equal(ask("newer.db", "PRAGMA user_version; PRAGMA user_version = 99"), "2\n");
    assert_refused(scratch_path("newer.db"), "newer gpubench");
}

static void a_truncated_database_is_called_damaged(void **state) {
    (void)state;
    gb_store_close(open_scratch_store("cut.db"));
    assert_int_equal(truncate(scratch_path("cut.db"), 6000), 0);
    assert_refused(scratch_path("cut.db"), "damaged");
}

static void reading_makes_nothing(void **state) {
    (void)state;
    gb_store *store = NULL;
    assert_int_equal(gb_store_open(scratch_path("absent/a.db"), GB_STORE_READ, &store),
                     GB_BAD_INPUT);
    assert_contains(gb_error_message(), "there is no database");
    assert_int_not_equal(access(scratch_path("absent"), F_OK), 0);
    assert_int_equal(gb_store_open(scratch_text("empty.db", ""), GB_STORE_READ, &store),
                     GB_BAD_INPUT);
    assert_contains(gb_error_message(), "is empty");
}

/* The child's exit status is 0 if work returns true. */
static pid_t start(bool (*work)(const char *path), const char *path) {
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0)
        _exit(!work(path));
    return child;
}

static void assert_succeeds(pid_t child) {
    int outcome = -1;
    assert_int_equal(waitpid(child, &outcome, 0), child);
    assert_int_equal(outcome, 0);
}

static int count_results(const char *path) {
    gb_store *store = NULL;
    if (gb_store_open(path, GB_STORE_READ, &store))
        return -1;
    g_autoptr(GArray) all = NULL;
    int count = gb_load_by_case((gb_stored_run){store, 1}, &all) ? -1 : (int)all->len;
    gb_store_close(store);
    return count;
}

static bool reads_but_cannot_write(const char *path) {
    /* Permissions do not bind root. */
    if (geteuid() == 0 && setuid(NOBODY))
        return false;
    gb_store *store = NULL;
    return count_results(path) == 20 && gb_store_open(path, GB_STORE_WRITE, &store) == GB_FAILED &&
           strstr(gb_error_message(), "is read-only");
}

static void assert_read_only_copy(const char *original, bool (*passes)(const char *path)) {
    size_t size = 0;
    char *bytes = contents_of(original, &size);
    const char *copy = scratch_bytes("locked/copy.db", bytes, size);
    free(bytes);
    assert_int_equal(chmod(scratch_path(""), 0755) | chmod(copy, 0444), 0);
    assert_int_equal(chmod(scratch_path("locked"), 0555), 0);
    assert_succeeds(start(passes, copy));
    assert_int_equal(chmod(scratch_path("locked"), 0755) | unlink(copy), 0);
}

static void a_copy_is_read_from_a_read_only_folder(void **state) {
    (void)state;
    gb_store *store = open_scratch_store("original.db");
    add_full_run(store, NULL);
    gb_store_close(store);
    assert_read_only_copy(scratch_path("original.db"), reads_but_cannot_write);
}

static bool reads_the_first_version(const char *path) {
    return (geteuid() != 0 || setuid(NOBODY) == 0) && count_results(path) == 2;
}

static void an_older_file_is_read_from_a_read_only_folder(void **state) {
    (void)state;
    assert_read_only_copy(VERSION_1, reads_the_first_version);
}

static bool write_a_run(const char *path) {
    gb_store *store = NULL;
    int64_t run_id = 0;
    bool failed = gb_store_open(path, GB_STORE_WRITE, &store) ||
                  gb_store_begin_run(store, &(gb_run_record){0}, &run_id);
    for (int i = 0; i < SAMPLE_DEVICE_COUNT && !failed; i++) {
        gb_measurement_record record = sample_measurement("fused", &sample_devices[i], 2, 100);
        failed = gb_store_add_measurement(store, run_id, &record) || count_results(path) < 0;
    }
    failed = failed || gb_store_end_run(store, run_id, 0);
    if (failed)
        print_error("%s\n", gb_error_message());
    gb_store_close(store);
    return !failed;
}

static void many_processes_make_and_write_one_file(void **state) {
    (void)state;
    const char *path = scratch_path("new/folder/shared.db");
    pid_t writers[WRITERS];
    for (int i = 0; i < WRITERS; i++)
        writers[i] = start(write_a_run, path);
    for (int i = 0; i < WRITERS; i++)
        assert_succeeds(writers[i]);
    assert_string_equal(ask("new/folder/shared.db",
                            "SELECT count(DISTINCT uuid), count(ended), sum(ok) FROM run_summaries;"
                            "SELECT count(*) FROM devices; PRAGMA integrity_check"),
                        "8|8|40\n5\nok\n");
}

static bool die_while_writing(const char *path) {
    sqlite3 *db = NULL;
    return !sqlite3_open(path, &db) &&
           !sqlite3_exec(db, "BEGIN; DELETE FROM measurements", NULL, NULL, NULL) &&
           !sqlite3_db_cacheflush(db);
}

static void a_reader_undoes_a_dead_writers_half_transaction(void **state) {
    (void)state;
    gb_store *store = open_scratch_store("killed.db");
    add_full_run(store, NULL);
    gb_store_close(store);
    assert_succeeds(start(die_while_writing, scratch_path("killed.db")));
    assert_int_equal(access(scratch_path("killed.db-journal"), F_OK), 0);
    assert_int_equal(count_results(scratch_path("killed.db")), 20);
    assert_int_not_equal(access(scratch_path("killed.db-journal"), F_OK), 0);
}

static bool die_with_a_log(const char *path) {
    sqlite3 *db = NULL;
    return !sqlite3_open(path, &db) &&
           !sqlite3_exec(db, "PRAGMA journal_mode = WAL; CREATE TABLE notes (text)", NULL, NULL,
                         NULL);
}

static void another_programs_write_ahead_log_is_left_untouched(void **state) {
    (void)state;
    assert_succeeds(start(die_with_a_log, scratch_path("logged.db")));
    assert_refused(scratch_path("logged.db"), "not a gpubench database");
    assert_int_equal(access(scratch_path("logged.db-wal"), F_OK), 0);
}

static bool is_told_to_copy_the_journal(const char *path) {
    return !(geteuid() == 0 && setuid(NOBODY)) && count_results(path) < 0 &&
           strstr(gb_error_message(), "copy it with");
}

static void half_a_transaction_is_not_read_from_a_read_only_file(void **state) {
    (void)state;
    const char *path = scratch_path("frozen.db");
    gb_store *store = open_scratch_store("frozen.db");
    add_full_run(store, NULL);
    gb_store_close(store);
    assert_succeeds(start(die_while_writing, path));
    assert_int_equal(chmod(scratch_path(""), 0755) | chmod(path, 0444), 0);
    assert_succeeds(start(is_told_to_copy_the_journal, path));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_files_are_left_untouched),
        cmocka_unit_test(a_truncated_database_is_called_damaged),
        cmocka_unit_test(reading_makes_nothing),
        cmocka_unit_test(a_copy_is_read_from_a_read_only_folder),
        cmocka_unit_test(an_older_file_is_read_from_a_read_only_folder),
        cmocka_unit_test(many_processes_make_and_write_one_file),
        cmocka_unit_test(a_reader_undoes_a_dead_writers_half_transaction),
        cmocka_unit_test(another_programs_write_ahead_log_is_left_untouched),
        cmocka_unit_test(half_a_transaction_is_not_read_from_a_read_only_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
