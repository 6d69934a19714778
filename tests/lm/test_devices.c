/* Whole runs, in which the reference checks every iteration. Each case must have one digest: on the
 * cpu device's builds, or on it and the device that the argument names. */
#include <stdio.h>
#include <string.h>

#include "support/database.h"
#include "support/devices.h"
#include "support/shell.h"
#include "support/test.h"

static const char *devices = "cpu";

/* A GPU's compiler is quick enough for every case, and PoCL's only for these. */
static const char few_cases[] =
    "[lm]\nvariant = stored\ncameras = 9\npoints = 2100\n"
    "iterations = 3\nsolver = schur, implicit_schur, pcg\n"
    "[lm 2]\nvariant = stored\nproblem = se2\nposes = 300\nfactors = 1500\n";

#define PRECISIONS "precision = f64, f32, f64+f32, f64+bf16, f32+bf16\n"
#define EXTREMES "precision = f64, f32+bf16\n"
#ifdef __SANITIZE_ADDRESS__ /* under which each measurement is slow to start */
#define SWEEP EXTREMES
#else
#define SWEEP PRECISIONS
#endif
static const char all_cases[] =
    "[lm]\ncameras = 5\npoints = 70\niterations = 6\nsolver = schur, implicit_schur, pcg\n"
    "outliers = 0.1\nloss = huber\nfixed = 1+9\n" SWEEP
    "[lm 2]\nproblem = se2, se3\nposes = 30\noutliers = 0.3\nloss = huber\niterations = 8\n" SWEEP
    "[lm 3]\nproblem = se2\nposes = 24\nwindow = 16\niterations = 4\nsolver = pcg\n" EXTREMES
    "[lm 4]\nproblem = se3\nposes = 24\nwindow = 16\niterations = 4\n" EXTREMES
    "[lm 5]\nproblem = circle\npoints = 130\n" EXTREMES;

static void expect_one_digest_a_case(int runs, int measurements) {
    assert_string_equal(
        query(text_of("SELECT DISTINCT count(*), count(DISTINCT digest) FROM results WHERE status "
                      "= 'ok' AND run_id > (SELECT max(id) FROM runs) - %d GROUP BY case_name",
                      runs)),
        text_of("%d 1", measurements));
}

static void every_case_has_one_digest(void **state) {
    (void)state;
    bool is_pocl = strstr(devices, "pocl"), is_cpu = strcmp(devices, "cpu") == 0;
    const char *options =
        text_of("--suite '%s' --device %s --check-only",
                scratch_text("cases.ini", is_pocl ? few_cases : all_cases), devices);
    gpubench_run(0, options);
    if (is_cpu)
        shell(0, text_of("GPUBENCH_CPU_ISA=plain \"$gpubench\" run %s", options));
    expect_one_digest_a_case(is_cpu ? 2 : 1, is_pocl ? 2 : 4);
}

static void threads_batches_and_processes_change_nothing(void **state) {
    (void)state;
    const char *options = "--suite lm --size smoke --case '*bal*' --set points=5000 --set "
                          "iterations=2 --device cpu --repeat 2";
    gpubench_run(0, text_of("%s --threads 1 --set pcg_batch=1", options));
    gpubench_run(0, text_of("%s --threads 3 --processes 2", options));
    expect_one_digest_a_case(2, 2);
    assert_string_equal(query("SELECT DISTINCT stage FROM datapoints JOIN latest USING "
                              "(measurement_id) WHERE iteration = 0 ORDER BY 1"),
                        "linearize; load; pcg; poll; precondition; setup; trial");
    assert_string_equal(query("SELECT DISTINCT name FROM metrics JOIN latest USING "
                              "(measurement_id) WHERE iteration IS NULL ORDER BY 1"),
                        "accepted_steps; converged; cost; device_bytes; initial_cost; mse");
}

/* A prior, parallel edges both ways, a high-degree vertex, a ring and a part that floats, around a
 * core so dense that its fronts are cut into parts. Every edge measures the same, so the cost means
 * nothing. */
static const char *tangled_graph(bool is_plane) {
    const char *values = is_plane
                             ? " 1 0 0.01 9 1 0 9 2 30\n"
                             : " 1 0 0 0 0 0.01 1 9 1 0 0 0 0 9 0 0 0 2 9 0 0 0 30 0 0 30 0 30\n";
    const char *path = scratch_path("tangled.g2o"), *edge = is_plane ? "EDGE_SE2" : "EDGE_SE3:QUAT";
    FILE *file = fopen(path, "we");
    int core = is_plane ? 480 : 240;
    fprintf(file, "%s%s", is_plane ? "EDGE_PRIOR_SE2 5" : "EDGE_SE3_PRIOR 5 0", values);
    for (int i = 0; i < core; i++) {
        int links[][2] = {{i, (i + 1) % core},
                          {(i + 1) % core, i},
                          {i, (7 * i + 3) % core},
                          {(31 * i + 7) % core, i},
                          {i, (53 * i + 11) % core},
                          {1000, 1001 + i % 40},
                          {1000, i % 3},
                          {2000 + i % 30, 2000 + (i + 1) % 30}};
        for (size_t n = 0; n < LENGTH(links); n++)
            if (links[n][0] != links[n][1])
                fprintf(file, "%s %d %d%s", edge, links[n][0], links[n][1], values);
    }
    fclose(file);
    return path;
}

static void cutting_fronts_for_threads_or_groups_changes_nothing(void **state) {
    (void)state;
    for (int is_plane = 0; is_plane < 2; is_plane++) {
        const char *options =
            text_of("--suite lm --input '%s' --variant stored --set iterations=3 --check-only",
                    tangled_graph(is_plane));
        gpubench_run(0, text_of("%s --device cpu --threads 1", options));
        shell(0, text_of("GPUBENCH_CPU_ISA=avx2 \"$gpubench\" run %s --device %s --threads 5",
                         options, devices));
        expect_one_digest_a_case(2, strchr(devices, ',') ? 3 : 2);
    }
}

static void awkward_files_reach_their_known_costs(void **state) {
    (void)state;
    static const char *const known[][2] = {
        {"relabelled.g2o", "0.0273841"},   {"stiff_loop.g2o", "2.49647"},
        {"one_direction.g2o", "0.272396"}, {"extra_line.g2o", "0.205177"},
        {"toro.graph", "0.205177"},        {"landmarks.g2o", "13.0455"}};
    for (size_t i = 0; i < LENGTH(known); i++) {
        gpubench_run(
            0, text_of("--suite lm --input '" GRAPHS
                       "/%s' --variant stored --device %s,reference --check-only --dump dumped",
                       known[i][0], devices));
        assert_string_equal(
            query("SELECT DISTINCT printf('%.6g', value) FROM latest JOIN metrics USING "
                  "(measurement_id) "
                  "WHERE name IN ('cost', 'converged') AND iteration IS NULL ORDER BY name DESC"),
            text_of("%s; 1", known[i][1]));
    }
    assert_string_equal(
        shell(0, text_of("tail -c 72 '%s/ids.npy' | od -An -td8 -w72 | tr -s ' '",
                         query("SELECT dump FROM latest WHERE variant = 'stored' LIMIT 1"))),
        " 0 1 2 3 4 5 100 101 102\n");
}

static void a_solve_that_ends_at_its_cap_has_not_converged(void **state) {
    (void)state;
    gpubench_run(0, text_of("--suite lm --input '" GRAPHS
                            "/stiff_loop.g2o' --variant stored --device %s --check-only "
                            "--set start=damped,undamped --set iterations=20",
                            devices));
    assert_string_equal(query("SELECT DISTINCT parameters ->> 'start', value FROM latest JOIN "
                              "metrics USING (measurement_id) WHERE name = 'converged'"),
                        "damped 0.0; undamped 1.0");
}

static void less_precision_and_recomputing_need_less_memory(void **state) {
    (void)state;
    scratch_text("memory.ini", "[lm]\niterations = 1\n" PRECISIONS);
    gpubench_run(0, "--suite memory.ini --device cpu --check-only");
    const char *sql = "SELECT substr(case_name, instr(case_name, 'precision=') + 10) FROM latest "
                      "JOIN metrics USING (measurement_id) WHERE name = 'device_bytes' AND %s";
    assert_string_equal(query(text_of(sql, "variant = 'stored' ORDER BY value")),
                        "f32+bf16; f32; f64+bf16; f64+f32; f64");
    assert_string_equal(
        query("SELECT DISTINCT sum(value * iif(variant = 'stored', 1, -1)) > 90000 FROM latest "
              "JOIN metrics USING (measurement_id) WHERE name = 'device_bytes' GROUP BY case_name"),
        "1");
}

static const char *final_cost(const char *text, const char *options) {
    gpubench_run(0, text_of("--suite lm --input '%s' --device %s,reference --check-only %s",
                            scratch_text("odd.txt", text), devices, options));
    return query("SELECT DISTINCT printf('%.5f', value) FROM latest JOIN metrics USING "
                 "(measurement_id) WHERE name = 'cost' AND iteration IS NULL");
}

#define UNIT " 1 0 0 1 0 1\n"

static void degenerate_graphs_give_no_nan(void **state) {
    (void)state;
    /* Two parts and a lone pose. The loose part's edges disagree by 2, and one has no weight. */
    const char *parts =
        "VERTEX_SE2 9 0 0 0\nVERTEX_SE2 1 2 1 0.5\nVERTEX_SE2 5 7 7 7\n"
        "VERTEX_SE2 2 0 0 0\nVERTEX_SE2 3 5 0 0\nEDGE_SE2 9 1 1 0 0 1 1 0 1 0 0\n"
        "EDGE_SE2 2 3 1 0 0" UNIT "EDGE_SE2 2 3 3 0 0" UNIT "EDGE_SE2 2 3 8 8 1 0 0 0 0 0 0\n";
    assert_string_equal(final_cost(parts, ""), "1.00000");
    /* Pose 1 has left the window by the time that its edge comes. */
    assert_string_equal(final_cost(parts, "--set window=1"), "1.00000");
    assert_string_equal(final_cost(parts, "--set window=1 --set fixed=9"), "3.00000");
    assert_string_equal(final_cost(parts, "--set fixed=1-9"), "12.00000");
    /* With no tolerance, PCG goes on until its residual underflows. */
    assert_string_equal(final_cost(parts, "--set solver=pcg --set pcg_tolerance=0"), "1.00000");
    /* Already at the minimum, where the gradient is 0 from the start. */
    assert_string_equal(final_cost("EDGE_SE2 0 1 1 0 0" UNIT, "--set solver=cholesky,pcg"),
                        "0.00000");
    /* An unseen point, a camera that sees nothing, and one point seen twice, 2 pixels apart. */
    assert_string_equal(final_cost("2 3 3\n1 0 1 2\n1 2 -9 4\n1 0 3 2\n0 0 0 0 0 0 0 0 0\n"
                                   "0 0 0 0 0 -5 100 0 0\n0 0 1\n0 0 0\n1 1 2\n",
                                   "--set solver=schur,implicit_schur,pcg"),
                        "1.00000");
}

static void runs_store_what_auto_came_to(void **state) {
    (void)state;
    scratch_text("auto.ini", "[lm]\nvariant = stored\niterations = 1\nproblem = bal, se2\n");
    gpubench_run(0, "--suite auto.ini --device cpu --check-only");
    assert_string_equal(query("SELECT parameters ->> 'solver', parameters ->> 'pcg_tolerance' FROM "
                              "latest ORDER BY case_name"),
                        "schur 0.001; cholesky auto");
}

/* Weights just within the limit of each precision, and then far beyond it. */
static void huge_weights_are_solved_or_refused(void **state) {
    (void)state;
    static const struct {
        const char *precision;
        double weight;
    } limits[] = {{"f32", 1e29}, {"f64+bf16", 1e29}, {"f64", 1e129}};
    for (size_t i = 0; i < 2 * LENGTH(limits); i++) {
        double w = limits[i / 2].weight * (i % 2 ? 1e9 : 1);
        const char *information = text_of(" %g 0 0 %g 0 %g\n", w, w, w);
        scratch_text("heavy.g2o",
                     text_of("EDGE_SE2 0 1 1 0 0%sEDGE_SE2 1 2 1 0 0.5%sEDGE_SE2 0 2 3 1 0%s",
                             information, information, information));
        gpubench_run(
            i % 2 ? 2 : 0,
            text_of("--suite lm --input heavy.g2o --device %s --check-only --set precision=%s",
                    devices, limits[i / 2].precision));
        if (i % 2)
            assert_contains(shell_errors(), "heavy.g2o:1: ");
    }
}

static void contradictions_are_refused(void **state) {
    (void)state;
    static const char *const refused[][2] = {
        {"window=5", "window applies to se2 and se3"},
        {"problem=se2 --set solver=schur", "needs points to eliminate"},
        {"solver=cholesky", "cholesky applies to se2 and se3"},
        {"start=rotations", "start applies to se2 and se3"},
        {"damping=0", "damping must be"},
        {"pcg_tolerance=1", "pcg_tolerance must be"},
        {"factors=3", "has from 400 to 1600 factors"},
        {"problem=se2 --set poses=1e6 --set window=2", "pass the limit"},
    };
    for (size_t i = 0; i < LENGTH(refused); i++) {
        gpubench_run(2, text_of("--suite lm --size smoke --device cpu --set %s", refused[i][0]));
        assert_contains(shell_errors(), refused[i][1]);
    }
}

int main(int argc, char **argv) {
    gb_device_info info;
    if (enter_scratch_folder(NULL))
        return 1;
    if (argc > 1) {
        bool is_pocl = strcmp(argv[1], "pocl") == 0;
        if (is_pocl ? !program_finds_pocl() : !find_nvidia(argv[1], &info))
            return skip_all(is_pocl ? NO_POCL : "this machine has no NVIDIA GPU");
        devices = is_pocl ? "cpu,opencl:pocl" : text_of("cpu,%s", info.id);
        cmocka_set_test_filter(is_pocl ? "every_case_*" : "*");
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_case_has_one_digest),
        cmocka_unit_test(threads_batches_and_processes_change_nothing),
        cmocka_unit_test(cutting_fronts_for_threads_or_groups_changes_nothing),
        cmocka_unit_test(awkward_files_reach_their_known_costs),
        cmocka_unit_test(a_solve_that_ends_at_its_cap_has_not_converged),
        cmocka_unit_test(less_precision_and_recomputing_need_less_memory),
        cmocka_unit_test(degenerate_graphs_give_no_nan),
        cmocka_unit_test(runs_store_what_auto_came_to),
        cmocka_unit_test(huge_weights_are_solved_or_refused),
        cmocka_unit_test(contradictions_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
