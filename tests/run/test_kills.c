/* kill -9 at seeded moments of run, import and merge. The argument is the number of kills. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "background.h"
#include "base/host.h"

enum { COMMANDS = 3, BENCHMARKS = 40 };

static long kills = 24;

typedef struct {
    const char *arguments;
    const char *before; /* a shell command that sets the database up */
    void (*check)(const char *whole);
    const char *contents; /* the query that gives `whole` */
} victim;

/* Between transactions, a journal that is kept starts with zeros. */
static bool is_in_transaction(void) {
    FILE *journal = fopen(TEST_DATABASE "-journal", "rb");
    char header[28] = "", zeros[sizeof header] = "";
    bool has_header = journal && fread(header, sizeof header, 1, journal) == 1;
    if (journal)
        fclose(journal);
    return has_header && memcmp(header, zeros, sizeof header) != 0;
}

/* A command that ends before its moment is not counted, and shortens the range of the next. */
static void kill_often(victim target) {
    shell(0, target.before);
    int64_t start = gb_now();
    assert_int_equal(wait_for_all(start_gpubench(target.arguments)), 0);
    double microseconds = (double)(gb_now() - start) / 1000;
    const char *whole = query(target.contents);
    long done = 0, in_commit = 0;
    for (unsigned seed = 1; done * COMMANDS < kills;) {
        shell(0, target.before);
        pid_t child = start_gpubench(target.arguments);
        usleep((useconds_t)(microseconds * rand_r(&seed) / RAND_MAX));
        assert_int_equal(kill(child, SIGKILL), 0);
        bool was_killed = WIFSIGNALED(wait_for_all(child));
        done += was_killed;
        microseconds *= was_killed ? 1 : 0.9;
        in_commit += is_in_transaction();
        target.check(whole);
    }
    printf("%ld kills, %ld of them in a transaction\n", done, in_commit);
}

static bool is_true(const char *condition) {
    return strcmp(query(text_of("SELECT %s", condition)), "1") == 0;
}

/* The second run has a part of the whole's results, and passes a gate only if it has ended. */
static void check_second_run(const char *whole, const char *contents) {
    expect_sound_database();
    if (is_true("max(id) = 1 FROM runs"))
        return;
    const char *stored = query(contents);
    assert_memory_equal(stored, whole, strlen(stored));
    assert_true(whole[strlen(stored)] == '\0' || whole[strlen(stored)] == ';' || !*stored);
    if (is_true("ended IS NULL FROM runs WHERE id = 2"))
        assert_contains(shell(0, "! \"$gpubench\" gate --baseline 1"), "Run 2 is unfinished");
    else
        assert_string_equal(stored, whole);
}

static void check_run(const char *whole) {
    char *log = contents_of("log", NULL);
    check_second_run(whole, ANSWERS);
    assert_true(
        is_true(text_of("count(*) >= %d FROM results WHERE run_id = 2", count_of(log, ": ok"))));
    free(log);
    if (is_true("max(id) = 1 FROM runs"))
        return;
    gpubench_run(0, "--resume");
    assert_string_equal(query(ANSWERS), whole);
    assert_string_equal(query("SELECT id, exit_status FROM runs"), "1 0; 2 0");
}

#define RESTORE "rm -rf results; cp -r first results"

static void a_killed_run_keeps_its_results_and_is_resumed(void **state) {
    (void)state;
    gpubench_run(0, SWEEP "--processes 2 --db first/gpubench.db");
    kill_often((victim){"run " SWEEP "--processes 2", RESTORE, check_run, ANSWERS});
}

#define IMPORTED "SELECT case_name, median_ns, processes, repetitions FROM latest"

static void check_import(const char *whole) {
    check_second_run(whole, IMPORTED);
}

static void a_killed_import_keeps_whole_results(void **state) {
    (void)state;
    const char *times = "";
    for (int i = 1; i <= BENCHMARKS; i++)
        times = text_of("%s%sb%d=%d", times, *times ? " " : "", i, i);
    import_times(times, 2, 0.001);
    shell(0, "rm -rf first; mv results first");
    kill_often((victim){"import process-*.json", RESTORE, check_import, IMPORTED});
}

#define MERGED                                                                                     \
    "SELECT uuid, state, results, (SELECT count(*) FROM believed_datapoints WHERE run_id = r.id)," \
    " (SELECT count(*) FROM shards WHERE run_id = r.id) FROM run_summaries r"

/* The database is made by the merge, so a kill may also leave none, or an empty file. */
static void check_merge(const char *whole) {
    if (*shell(0, "\"$gpubench\" runs 2>&1 | grep -v 'no database\\|is empty'; true")) {
        expect_sound_database();
        assert_true(
            is_true("count(*) = 0 FROM run_summaries WHERE (state = 'finished') != (results = 5)"));
    }
    gpubench(0, "merge parts/*.db");
    assert_string_equal(query(MERGED), whole);
}

static void a_killed_merge_is_completed_by_another(void **state) {
    (void)state;
    for (int shard = 1; shard <= 3; shard++)
        gpubench_run(0, text_of(SWEEP "--shard %d/3 --db parts/%d.db", shard, shard));
    gpubench_run(0, SWEEP "--repeat 300 --db parts/whole.db");
    kill_often((victim){"merge parts/*.db", "rm -rf results", check_merge, MERGED});
}

static void a_killed_run_leaves_no_temporary_folder(void **state) {
    (void)state;
    static const int signals[] = {SIGINT, SIGKILL};
    shell(0, "mkdir 'tmp $1'");
    for (size_t i = 0; i < LENGTH(signals); i++) {
        setenv("TMPDIR", scratch_path("tmp $1"), 1);
        pid_t child = start_hanging("run", "--recompile");
        unsetenv("TMPDIR");
        assert_contains(shell(0, "ls -A 'tmp $1'"), "gpubench-");
        assert_int_equal(kill(-child, signals[i]), 0);
        wait_for_all(child);
        assert_string_equal(shell(0, "ls -A 'tmp $1'"), "");
    }
}

int main(int argc, char **argv) {
    kills = argc > 1 ? strtol(argv[1], NULL, 10) : kills;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_killed_run_keeps_its_results_and_is_resumed, start_afresh),
        cmocka_unit_test_setup(a_killed_import_keeps_whole_results, start_afresh),
        cmocka_unit_test_setup(a_killed_run_leaves_no_temporary_folder, start_afresh),
        cmocka_unit_test_setup(a_killed_merge_is_completed_by_another, start_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
