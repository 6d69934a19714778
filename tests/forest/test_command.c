/* Forests through the program: what a run records, and what it says about bad input. */
#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

#define SMALL "--suite forest --size smoke --case '*histogram' --set depth=2 "

static void every_level_has_its_stages_and_live_nodes(void **state) {
    (void)state;
    gpubench_run(0, SMALL "--device cpu --repeat 1");
    assert_string_equal(query("SELECT DISTINCT iteration, stage FROM datapoints JOIN latest "
                              "USING (measurement_id) ORDER BY start_ns"),
                        "0 bin; 0 bootstrap; 0 histogram; 0 split; 0 route; "
                        "1 histogram; 1 split; 1 route; 1 leaves; 1 predict");
    assert_string_equal(query("SELECT iteration, name, value FROM metrics JOIN latest USING "
                              "(measurement_id) WHERE name LIKE '%nodes' ORDER BY sequence"),
                        "0 live_nodes 6.0; 1 live_nodes 12.0; - nodes 42.0");
}

static void batches_keep_to_their_memory_and_the_digest(void **state) {
    (void)state;
    gpubench_run(0, SMALL "--set depth=30 --device cpu --repeat 1 --set device_memory=0,2MiB");
    assert_string_equal(query("SELECT count(*), count(DISTINCT digest) FROM latest"), "2 1");
    assert_string_equal(
        query(
            "SELECT processes.device_bytes <= 2 << 20, max(chunk) FROM latest JOIN processes USING "
            "(measurement_id) JOIN datapoints USING (measurement_id) GROUP BY measurement_id"),
        "0 -; 1 1");
    gpubench_run(3, SMALL "--device cpu --set device_memory=1KiB");
    assert_contains(query("SELECT status, message FROM latest"),
                    "unsupported one tree at a time needs");
}

static void a_table_gives_predictions_by_first_appearance(void **state) {
    (void)state;
    scratch_text(
        "pets.csv",
        "id;Kind;kg\r\n1;dog;30\r\n2;dog;28\r\n3;cat;4\r\n4;cat;5\r\n5;ox;700\r\n6;ox;650\r\n");
    gpubench_run(0,
                 "--suite forest --input pets.csv --set label=kind --set ignore=id --set holdout=2 "
                 "--set bootstrap=false --device cpu --check-only --dump out");
    assert_contains(shell_errors(), "has 3 classes (\"dog\", \"cat\", \"ox\")");
    assert_string_equal(
        shell(0, "find out -name predictions.npy | xargs tail -c 12 | od -An -tu4 | xargs"),
        "0 1 2\n");
    gpubench_run(2, "--suite forest --input pets.csv --set label=kinds");
    assert_contains(shell_errors(), "pets.csv:1: label: unknown column \"kinds\"");
    gpubench_run(2, "--suite forest --input pets.csv --set holdout=1");
    assert_contains(shell_errors(), "holdout = 1 leaves no row to train on");
}

static void one_row_is_a_forest_of_leaves_with_no_accuracy(void **state) {
    (void)state;
    scratch_text("one.csv", "1.5,7,yes\n");
    gpubench_run(0, "--suite forest --input one.csv --device cpu,reference --repeat 1 --dump one");
    assert_string_equal(query("SELECT DISTINCT name, value FROM metrics JOIN latest USING "
                              "(measurement_id) WHERE iteration IS NULL"),
                        "nodes 100.0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_level_has_its_stages_and_live_nodes),
        cmocka_unit_test(batches_keep_to_their_memory_and_the_digest),
        cmocka_unit_test(a_table_gives_predictions_by_first_appearance),
        cmocka_unit_test(one_row_is_a_forest_of_leaves_with_no_accuracy),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
