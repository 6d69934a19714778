/* Python functions as variants. hosted/ has them. */
#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "support.h"

#define SQUARE                                                                                     \
    "[kernel square]\narg.x = in float32[24, 40]\narg.a = float32 3\narg.y = out float32[24, "     \
    "40]\narg.spare = scratch float32[24, 40]\nreference = square.c\n"

typedef struct {
    const char *function, *status, *words; /* of the message */
    bool needs_gpu;
} outcome;

static const outcome honest[] = {
    {"returns", "ok", "", false},          {"fills", "ok", "", false},
    {"uses_scratch", "ok", "", false},     {"returns_its_scratch", "ok", "", false},
    {"returns_a_view", "ok", "", false},   {"waits", "ok", "", false},
    {"joins_its_thread", "ok", "", false}, {"compiles_first", "ok", "", false},
    {"sleeps_unseen", "ok", "", false},    {"is_lazy", "ok", "", false},
    {"joins_its_stream", "ok", "", true},  {"replays_a_graph", "ok", "", true},
};

static const outcome faulty[] = {
    {"is_off", "wrong", "", false},
    {"returns_its_input", "wrong", "", false},
    {"changes_its_input", "wrong", "changed input", false},
    {"writes_beyond", "wrong", "out-of-bounds write", false},
    {"counts_on_zeros", "wrong", "uninitialised memory", false},
    {"returns_its_first", "wrong", "", false},
    {"copies_its_first", "wrong", "", false},
    {"keeps_by_address", "wrong", "", false},
    {"returns_stale_memory", "wrong", "", false},
    {"idles_later", "wrong", "", false},
    {"is_seldom_wrong", "wrong", "", false},
    {"leaves_a_thread", "wrong", "", false},
    {"returns_before_its_thread", "wrong", "", false},
    {"leaves_a_stream", "wrong", "stray work", true},
    {"leaves_a_fork", "wrong", "stray work", true},
    {"raises", "crashed", "in raises\n    return 1 / 0", false},
    {"exits", "crashed", "SystemExit", false},
    {"aborts", "crashed", "signal 6", false},
    {"forgets_its_output", "crashed", "it neither returns y nor takes it", false},
    {"has_another_shape", "crashed", "y has the shape (40, 24)", false},
    {"absent", "build_failed", "the file defines no function absent", false},
};

static void skip_without(const char *what, const char *statement) {
    if (*shell(0, text_of("\"$GPUBENCH_PYTHON\" -c '%s' && echo yes; true", statement)))
        return;
    print_message("GPUBENCH_PYTHON has no %s\n", what);
    skip();
}

static const char *column_of(const char *function, const char *columns) {
    return query(text_of("SELECT %s FROM results WHERE variant = '%s'", columns, function));
}

/* Side by side, since each needs an interpreter of its own. */
static void expect(const char *file, const outcome *outcomes, size_t count, const char *arrays,
                   const char *device) {
    const char *suite = text_of(SQUARE "arrays = %s\n", arrays), *names = "";
    bool is_gpu = strcmp(device, "cpu") != 0;
    for (const outcome *each = outcomes; each < outcomes + count; each++) {
        suite = text_of("%s[variant %s]\npython = %s:%s\n", suite, each->function, file,
                        each->function);
        names = each->needs_gpu && !is_gpu ? names : text_of("%s %s", names, each->function);
    }
    scratch_text("k.ini", suite);
    shell(0, text_of("rm -rf results; echo %s | GPUBENCH_LOCK=none xargs -n 1 -P $(nproc) "
                     "\"$gpubench\" run --suite k.ini --device %s --threads 1 --repeat 3 "
                     "--no-flush --variant; true",
                     names, device));
    int misses = 0;
    for (const outcome *each = outcomes; each < outcomes + count; each++) {
        const char *got = column_of(each->function, "status, message");
        if ((each->needs_gpu && !is_gpu) ||
            (!strncmp(got, each->status, strlen(each->status)) && strstr(got, each->words)))
            continue;
        print_error("%s: %s\n", each->function, got);
        misses++;
    }
    assert_int_equal(misses, 0);
    expect_no_times_for_failures();
}

static void expect_true_outcomes(const char *arrays, const char *device) {
    expect("honest.py", honest, LENGTH(honest), arrays, device);
    assert_string_equal(column_of("sleeps_unseen", "median_ns > 5e6"), "1");
    assert_string_equal(column_of("is_lazy", "median_ns > 5e6"), "1");
    assert_string_equal(column_of("compiles_first", "median_ns < 1e8"), "1");
    assert_string_equal(query("SELECT max(compile_ns) > 2e8 FROM processes"), "1");
    expect("faulty.py", faulty, LENGTH(faulty), arrays, device);
}

static void numpy_gets_a_true_time_or_is_wrong(void **state) {
    (void)state;
    expect_true_outcomes("numpy", "cpu");
}

static void so_does_pytorch(void **state) {
    (void)state;
    skip_without("PyTorch", "import torch");
    expect_true_outcomes("torch", "cpu");
}

static void so_does_pytorch_on_a_gpu(void **state) {
    (void)state;
    skip_without("PyTorch with a GPU", "import torch; assert torch.cuda.is_available()");
    expect_true_outcomes("torch", "cuda");
}

static void a_model_and_its_candidates_need_no_suite(void **state) {
    (void)state;
    static const char candidate[] = "import problem\nclass ModelNew(problem.Model):\n"
                                    "    def forward(self, x, factor, mask):\n"
                                    "        return super().forward(x, %s, mask)\n";
    gpubench_run(2, "--suite problem.py:absent.py");
    assert_contains(shell_errors(), "cannot read absent.py");
    gpubench_run(2, "--suite honest.py");
    assert_contains(shell_errors(), "honest.py: ");
    skip_without("PyTorch", "import torch");
    scratch_text("same.py", text_of(candidate, "factor"));
    scratch_text("off.py", text_of(candidate, "factor * 1.001"));
    gpubench_run(1, "--suite problem.py:same.py:off.py --repeat 1 --no-flush");
    assert_string_equal(query("SELECT variant, status FROM latest"),
                        "torch ok; same ok; off wrong");
}

static void one_worker_serves_sizes_and_defines_with_fresh_globals(void **state) {
    (void)state;
    scratch_text("r.py", "def add(x, y, s):\n    return y + s * x, (x > 0).sum()\n");
    scratch_text("mine.py", "\xef\xbb\xbfimport os\r\nseen = set()\r\n"
                            "print(os.getpid(), file=open('pids', 'a'), flush=True)\r\n"
                            "def add(x, y, s, n, STEP, KIND):\r\n"
                            "    seen.add((n, STEP))\r\n"
                            "    assert len(seen) == 1 and KIND == 'fast' and len(x) == n\r\n"
                            "    for i in range(0, n, STEP): y[i:i + STEP] += s * x[i:i + STEP]\r\n"
                            "    return (x > 0).sum()\r\n");
    assert_string_equal(run_suite(0,
                                  "[kernel add]\nsize.n = 300, 1\narg.x = in float64[n]\n"
                                  "arg.y = inout float64[n]\narg.s = float64 0.5\n"
                                  "arg.count = out int32[1]\nreference = r.py\npython = mine.py\n"
                                  "define.STEP = 64, 128\ndefine.KIND = fast\n",
                                  "--device cpu"),
                        "ok; ok; ok; ok");
    assert_string_equal(shell(0, "sort -u pids | wc -l"), "1\n");
    shell(0, "rm mine.py && \"$gpubench\" replay latest");
}

static void later_processes_start_side_by_side_and_each_is_its_own(void **state) {
    (void)state;
    if (gb_host_free_memory() < UINT64_C(17) << 30)
        skip();
    scratch_text("mine.py", "import os\nprint(os.getpid(), file=open('loads', 'a'), flush=True)\n"
                            "def square(x, a):\n    return x * x + a\n");
    run_suite(0, SQUARE "python = mine.py\n", "--device cpu --threads 4 --processes 3");
    /* The last two have both loaded the file before either is measured. */
    assert_string_equal(
        shell(0, "sort -u loads | wc -l; tail -4 loads | head -2 | sort -u | wc -l"), "3\n2\n");
    assert_string_equal(shell(0, "tail -4 loads | sort -u | wc -l"), "2\n");
}

static void a_comparison_names_an_upgrade(void **state) {
    (void)state;
    static const char suite[] = SQUARE "python = uses.py:fills\n";
    scratch_text("uses.py", "import library\nfrom honest import fills\n");
    shell(0, "mkdir site && echo '__version__ = \"1.0\"' >site/library.py");
    assert_int_equal(setenv("PYTHONPATH", "site", 1), 0);
    run_suite(0, suite, "--device cpu --label old");
    shell(0, "echo '__version__ = \"2.0\"; import time, honest as h; f = h.fills\n"
             "h.fills = lambda x, a, y: time.sleep(0.002) or f(x, a, y)' >site/library.py");
    run_suite(0, suite, "--device cpu --label new");
    unsetenv("PYTHONPATH");
    const char *text = shell(1, "\"$gpubench\" compare old new");
    assert_contains(text, "library 1.0");
    assert_contains(text, "library 2.0");
}

static void a_gate_notices_a_module_that_the_run_could_not_store(void **state) {
    (void)state;
    shell(0, "rm -rf results; mkdir far; echo 'def square(x, a): return x * x + a' >far/work.py");
    scratch_text("imports.py", "import sys\nsys.path.append('far')\nfrom work import square\n");
    for (int i = 0; i < 2; i++)
        run_suite(0, SQUARE "python = imports.py:square\n", "--device cpu");
    assert_string_equal(query("SELECT key LIKE '%/far/work.py' FROM measurements, "
                              "json_each(loaded) WHERE run_id = 2"),
                        "1");
    shell(0, "echo >>far/work.py");
    shell(2, "\"$gpubench\" gate --baseline 1");
    assert_contains(shell_errors(), "work.py has changed since the latest run");
}

static void what_is_missing_or_mistyped_is_named(void **state) {
    (void)state;
    static const char *const mistakes[][2] = {
        {"python = honest.py\narrays = pandas\n", "k.ini:8: arrays"},
        {"python = honest.py\narrays = numpy\nbackend = cuda\n", "numpy has no arrays there"},
        {"python = honest.py\nsource = square.c\n", "has both `source` and `python`"},
        {"python = square.c\n", "expected FILE.py:FUNCTION"},
        {"source = honest.py\n", "write `python = FILE.py:FUNCTION`"},
        {"source = square.c\n[variant c]\narrays = torch\n", "only for `python`"},
    };
    for (size_t i = 0; i < LENGTH(mistakes); i++)
        assert_contains(run_suite(2, text_of(SQUARE "%s", mistakes[i][0]), ""), mistakes[i][1]);
    scratch_text("k.ini", SQUARE "source = square.c\n[variant py]\npython = honest.py:fills\n");
    shell(0, "GPUBENCH_PYTHON=absent \"$gpubench\" run --suite k.ini --device cpu --check-only");
    assert_string_equal(query("SELECT status FROM latest"), "ok; unsupported");
    assert_contains(messages(), "there is no absent; set GPUBENCH_PYTHON");
}

#define KMEANS "[kmeans]\nn = 301\nd = 2\nk = 6\niterations = 3\ndata = uniform\n"
#define BY_INERTIA "outputs = centroids\nmetric = inertia\nrtol = 0.001\n"

static const char *added(const char *function, const char *algorithm, const char *keys) {
    return text_of("[variant %s]\nalgorithm = %s\npython = added.py:%s\n%s", function, algorithm,
                   function, keys);
}

static void a_function_joins_a_built_in_algorithm(void **state) {
    (void)state;
    static const outcome outcomes[] = {
        {"prepares", "ok", "inertia off by", false},
        {"jitters", "ok", "within 0.1%", false},
        {"stays", "wrong", "iteration 0: inertia is", false},
        {"drops_points", "wrong", "not within 0.1% of the reference's", false},
        {"idles_later", "wrong", "iteration 1: inertia is", false},
        {"tires", "wrong", "inertia is", false},
        {"keeps_its_first", "wrong", "on a second input", false},
        {"yields_once", "crashed", "it must yield once when it is ready", false},
        {"declines", "unsupported", "it has no f32", false},
    };
    const char *suite = text_of(KMEANS "%s", added("gives_all", "kmeans", "rtol = 1e-6\n"));
    const char *names = "fused,gives_all";
    for (const outcome *each = outcomes; each < outcomes + LENGTH(outcomes); each++) {
        suite = text_of("%s%s", suite, added(each->function, "kmeans", BY_INERTIA));
        names = text_of("%s,%s", names, each->function);
    }
    shell(0, "rm -rf results");
    run_suite(1, suite, text_of("--device cpu --threads 1 --variant %s", names));
    for (const outcome *each = outcomes; each < outcomes + LENGTH(outcomes); each++) {
        assert_string_equal(column_of(each->function, "status"), each->status);
        assert_contains(column_of(each->function, "message"), each->words);
    }
    assert_string_equal(column_of("gives_all", "status, iterations"), "ok 3");
    assert_string_equal(query("SELECT value > 3 FROM metrics JOIN results USING (measurement_id) "
                              "WHERE variant = 'prepares' AND name = 'preparation_ms'"),
                        "1");
    assert_string_equal(query("SELECT count(DISTINCT case_id) FROM results"), "1");
    assert_contains(shell(0, "\"$gpubench\" list --suite k.ini --variants"), "stays in added.py");
    shell(0, "mv added.py away.py && \"$gpubench\" replay latest --variant fused,prepares && "
             "mv away.py added.py");
    assert_string_equal(query("SELECT variant, status FROM latest"), "fused ok; prepares ok");
    shell(0, "\"$gpubench\" export --format artifact --out artifact");
}

static void sums_have_bounds_and_a_forest_is_one_call(void **state) {
    (void)state;
    static const char by_accuracy[] = "outputs = predictions\nmetric = accuracy\nrtol = 0.1\n";
    const char *suite =
        text_of("[reduce]\nop = colwise\nrows = 3000\ncols = 7\ndata = cancelling\n"
                "[forest]\nn = 900\nd = 12\nclasses = 2\ntrees = 16\ndepth = 5\n" SQUARE
                "source = square.c\n%s%s%s%s",
                added("sums", "reduce", ""), added("misses_a_row", "reduce", ""),
                added("votes", "forest", by_accuracy), added("guesses", "forest", by_accuracy));
    run_suite(1, suite, "--device cpu --threads 1 --variant sums,misses_a_row,votes,guesses");
    assert_string_equal(query("SELECT variant, status, iterations FROM latest"),
                        "sums ok 1; misses_a_row wrong 1; votes ok 1; guesses wrong 1");
}

static void mistakes_in_an_added_variant_are_named(void **state) {
    (void)state;
    static const char *const mistakes[][3] = {
        {"kmean", "", "unknown algorithm"},
        {"lm", "", "lm takes no Python variant"},
        {"kmeans", "metric = inertia\n", "`metric` needs `rtol`"},
        {"kmeans", "outputs = centroids\n", "only a variant with a `metric`"},
        {"kmeans", "metric = inertia\nrtol = 0.5\n", "rtol must be from 0 to 0.1"},
        {"kmeans", "metric = inertia\nrtol = 0\noutputs = centres\n", "k.ini:12: outputs"},
        {"forest", "metric = nodes\nrtol = 0\noutputs = sizes\n", "give all the state, or none"},
        {"kmeans", "grid = 3\n", "unknown key"},
        {"kmeans", "[variant fused]\nalgorithm = kmeans\npython = added.py\n", "fused already"},
    };
    for (size_t i = 0; i < LENGTH(mistakes); i++)
        assert_contains(
            run_suite(2, text_of(KMEANS "%s", added("steps", mistakes[i][0], mistakes[i][1])), ""),
            mistakes[i][2]);
}

/* An interpreter can load a sanitized library only after the sanitizers, and leaks by design. */
static void preload_sanitizers(void) {
#ifdef SANITIZERS
    shell(0,
          "printf '#!/bin/sh\\nLD_PRELOAD=\"%s\" ASAN_OPTIONS=detect_leaks=0 exec \"%s\" \"$@\"' "
          "'" SANITIZERS "' \"$GPUBENCH_PYTHON\" >python && chmod +x python");
    assert_int_equal(setenv("GPUBENCH_PYTHON", "./python", 1), 0);
#endif
}

int main(int argc, char **argv) {
    if (!find_numpy())
        return skip_all("no Python has NumPy");
    preload_sanitizers();
    shell(0, "cp '" FUNCTIONS "'/*.* .");
    cmocka_set_test_filter(argc > 1 ? argv[1] : NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numpy_gets_a_true_time_or_is_wrong),
        cmocka_unit_test(so_does_pytorch),
        cmocka_unit_test(so_does_pytorch_on_a_gpu),
        cmocka_unit_test(a_model_and_its_candidates_need_no_suite),
        cmocka_unit_test(one_worker_serves_sizes_and_defines_with_fresh_globals),
        cmocka_unit_test(later_processes_start_side_by_side_and_each_is_its_own),
        cmocka_unit_test(a_comparison_names_an_upgrade),
        cmocka_unit_test(a_gate_notices_a_module_that_the_run_could_not_store),
        cmocka_unit_test(what_is_missing_or_mistyped_is_named),
        cmocka_unit_test(a_function_joins_a_built_in_algorithm),
        cmocka_unit_test(sums_have_bounds_and_a_forest_is_one_call),
        cmocka_unit_test(mistakes_in_an_added_variant_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
