#include "support/database.h"
#include "support/shell.h"
#include "support/test.h"

static const char *generate(const char *selection) {
    return shell(0,
                 text_of("rm -rf out && $gpubench generate %s --out out --format csv", selection));
}

static void files_read_back_to_the_same_input(void **state) {
    (void)state;
    static const struct {
        const char *algorithm, *sizes, *rest;
    } cases[] = {
        {"kmeans", "n = 50\nd = 3", "--set iterations=1"},
        {"kmeans", "n = 50\nd = 1\ntype = f64", "--set type=f64 --set iterations=1"},
        {"reduce", "rows = 7\ncols = 5", ""},
        {"reduce", "rows = 1\ncols = 5\ntype = i32", "--set type=i32"},
        {"quantize", "n = 99", ""},
        {"forest", "n = 90\nd = 3", "--set trees=1"},
        {"lm", "cameras = 3\npoints = 20", "--set iterations=1"},
        {"lm", "problem = se2\nposes = 20", "--set iterations=1"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        scratch_text("one.ini", text_of("[%s]\n%s\n", cases[i].algorithm, cases[i].sizes));
        const char *listed = text_of("%s", generate("--suite one.ini"));
        gpubench_run(0,
                     text_of("--suite %s --input out/*/input.* %s --device reference --check-only",
                             cases[i].algorithm, cases[i].rest));
        const char *digest = text_of("%s", query("SELECT input_digest FROM latest"));
        assert_contains(listed, digest);
        assert_contains(shell(0, "cat out/*/case.json"), digest);
    }
}

/* Reading normalises each quaternion again, so the last bits may change. */
static void poses_in_space_keep_their_cost(void **state) {
    (void)state;
    static const char cost[] =
        "SELECT printf('%.9g', value) FROM latest JOIN metrics USING (measurement_id)"
        " WHERE name = 'initial_cost'";
    scratch_text("one.ini", "[lm]\nproblem = se3\nposes = 20\n");
    generate("--suite one.ini");
    gpubench_run(0, "--suite one.ini --set iterations=1 --device reference --check-only");
    const char *generated = text_of("%s", query(cost));
    gpubench_run(0, "--suite lm --input out/*/input.g2o --set iterations=1 --device reference "
                    "--check-only");
    assert_string_equal(query(cost), generated);
    assert_string_not_equal(generated, "");
}

static void kmeans_has_its_start(void **state) {
    (void)state;
    scratch_text("points.csv", "1,2\n3,4\n5,6\n");
    generate("--suite kmeans --input points.csv --set k=2");
    assert_string_equal(shell(0, "od -An -tf8 -j128 out/*/start.npy | xargs"), "1 2 3 4\n");
    assert_contains(shell(0, "cat out/*/case.json"), "\"start\": \"start.npy\"");
}

static void an_enlarged_scene_has_a_multiple_of_the_cost(void **state) {
    (void)state;
    scratch_text("one.ini", "[lm]\ncameras = 3\npoints = 20\n");
    generate("--suite one.ini");
    shell(0,
          "cat out/*/input.bal | tee small.bal | '" PROJECT "/scripts/enlarge-bal' 3 2 >large.bal");
    assert_string_equal(shell(0, "head -1 large.bal"), "9 120 240\n");
    scratch_text("both.ini", "[lm]\ninput = small.bal\n[lm large]\ninput = large.bal\n");
    gpubench_run(0, "--suite both.ini --set iterations=1 --device reference --check-only");
    assert_string_equal(query("SELECT printf('%.9g', max(value) / min(value)) FROM latest"
                              " JOIN metrics USING (measurement_id) WHERE name = 'initial_cost'"),
                        "6");
    shell(2, "head -30 small.bal | '" PROJECT "/scripts/enlarge-bal' 3 2");
}

static void refusals_name_the_cause(void **state) {
    (void)state;
    shell(2, "$gpubench generate --suite kmeans");
    assert_contains(shell_errors(), "--out");
    scratch_text("one.ini", "[lm]\nproblem = circle\n");
    shell(3, "$gpubench generate --suite one.ini --out out");
    assert_contains(shell_errors(), "no file format holds the problem circle");
    shell(3, "$gpubench generate --suite kmeans --size smoke --out one.ini");
    assert_contains(shell_errors(), "one.ini");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_read_back_to_the_same_input),
        cmocka_unit_test(poses_in_space_keep_their_cost),
        cmocka_unit_test(kmeans_has_its_start),
        cmocka_unit_test(an_enlarged_scene_has_a_multiple_of_the_cost),
        cmocka_unit_test(refusals_name_the_cause),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
