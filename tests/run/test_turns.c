/* Workers that are timed one at a time, and checked side by side. */
#include "measure/toy.h"
#include "run/queue.h"
#include "support/shell.h"
#include "support/test.h"

enum { WORKERS = 4 };

/* The toy has one device, so its variant's settings stand in for others. */
static GArray *orders_for(gb_case_queue *queue, gb_ready_case *ready) {
    assert_ok(gb_case_queue_load(queue, 0, ready));
    assert_ok(gb_case_queue_answer(queue, ready));
    GArray *orders = GB_ARRAY_OF(gb_measurement_order);
    gb_measurement_order order = gb_case_queue_order(queue, ready);
    order.device = &g_array_index(queue->devices, gb_chosen_device, 0).info;
    GB_EACH_IN (const gb_planned_variant, planned, ready->planned->variants) {
        order.planned = planned;
        gb_append(orders, &order);
    }
    assert_int_equal(orders->len, WORKERS);
    return orders;
}

static void a_failure_costs_only_its_own_measurement(void **state) {
    (void)state;
    gb_run_request request =
        with_toy_suite(toy_request(), "variant = exact\nfault = dies, none, far, refuses");
    gb_case_queue queue;
    assert_ok(gb_case_queue_open(&request, &queue));
    g_autoptr(gb_ready_case) ready = gb_new(1, sizeof *ready);
    g_autoptr(GArray) orders = orders_for(&queue, ready);
    g_autofree gb_measurement *measurements = gb_new(WORKERS, sizeof *measurements);
    assert_ok(gb_measure((gb_measurement_order *)orders->data, orders->len, measurements));
    const gb_result results[] = {GB_RESULT_CRASHED, GB_RESULT_OK, GB_RESULT_WRONG,
                                 GB_RESULT_UNSUPPORTED};
    assert_true(measurements[1].record.median == 3 * TOY_NANOSECONDS);
    for (int i = 0; i < WORKERS; i++) {
        assert_int_equal(measurements[i].record.result, results[i]);
        gb_free_details(&measurements[i].record);
    }
    gb_case_queue_close(&queue, (size_t[GB_RESULTS]){0}, GB_OK);
}

/* Gets the worker of each timed repetition, in order. */
static GString *timed;

static void note_repetition(void *letter, gb_message_kind kind, const void *payload, size_t size) {
    (void)payload, (void)size;
    if (kind == GB_SENT_REPETITION)
        g_string_append_c(timed, *(const char *)letter);
    else if (kind == GB_SENT_PROCESS) /* which comes before the untimed calls */
        g_string_append_c(timed, '.');
}

static void nothing_runs_beside_a_timed_worker(void **state) {
    (void)state;
    gb_run_request request = with_toy_suite(toy_request(), "variant = exact\ndepth = 0, 1, 2, 3");
    gb_case_queue queue;
    assert_ok(gb_case_queue_open(&request, &queue));
    g_autoptr(gb_ready_case) ready = gb_new(1, sizeof *ready);
    g_autoptr(GArray) orders = orders_for(&queue, ready), tasks = GB_ARRAY_OF(gb_task);
    for (int i = 0; i < WORKERS; i++) {
        gb_task task =
            gb_order_task(&g_array_index(orders, gb_measurement_order, i), GB_JOB_MEASURE);
        task.job.takes_turns = true;
        task.receive = note_repetition;
        task.context = &"abcd"[i];
        gb_append(tasks, &task);
    }
    timed = g_string_new("");
    assert_ok(gb_run_tasks(tasks, WORKERS));
    assert_string_equal(timed->str, "aaabbbcccddd....");
    g_string_free(timed, true);
    gb_case_queue_close(&queue, (size_t[GB_RESULTS]){0}, GB_OK);
}

int main(int argc, char **argv) {
    serve_if_worker(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_costs_only_its_own_measurement),
        cmocka_unit_test(nothing_runs_beside_a_timed_worker),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
