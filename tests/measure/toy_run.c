#include <stdlib.h>
#include <string.h>

#include "measure/worker.h"
#include "support/database.h"
#include "support/test.h"
#include "toy.h"

gb_run_request toy_request(void) {
    static char *arguments[] = {"toy", NULL};
    return (gb_run_request){.algorithms = toy_algorithms,
                            .choice.size = "default",
                            .devices = "cpu",
                            .rules.repetitions = 3,
                            .limits = {.threads = 1, .timeout = 120},
                            .processes = 1,
                            .argv = arguments,
                            .database = TEST_DATABASE};
}

gb_run_request with_toy_suite(gb_run_request request, const char *lines) {
    /* The toy's reference changes with the environment. */
    setenv("GPUBENCH_CACHE", scratch_path("cache"), 1);
    request.choice.suites = scratch_text("toy.ini", text_of("[toy]\n%s\n", lines));
    return request;
}

void run_toy(gb_run_request request, const char *lines) {
    request = with_toy_suite(request, lines);
    gb_run run;
    gb_status status = gb_execute(&request, &run);
    gb_close_run(&run.stored);
    assert_ok(status);
    expect_no_times_for_failures();
}

void serve_if_worker(int argc, char **argv) {
    if (argc == 3 && strcmp(argv[1], "worker") == 0)
        exit(gb_work(toy_algorithms, argv[2]));
}
