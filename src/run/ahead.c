#include "run/ahead.h"

#include <math.h>
#include <stdlib.h>

#include "base/host.h"
#include "base/numbers.h"
#include "plan/plugins.h"
#include "run/lock.h"
#include "run/preflight.h"
#include "run/progress.h"

enum {
    WINDOW = 16, /* cases, and workers */
    MOST_SECONDS = 30,
    SLOW_NANOSECONDS = 120000000, /* more than a program takes to come from a cache */
};

typedef struct {
    int slow_compiles;
    size_t end; /* the cases before this one have been compiled */
} compiler;

struct gb_ahead {
    gb_case_queue *queue;
    const gb_shapes *shapes;
    size_t place, end;   /* of the present case, and of those that have been tried */
    GPtrArray *cases;    /* gb_ready_case: those right after the present one */
    compiler *compilers; /* for each device */
};

static void free_case(void *ready) {
    gb_case_close(ready);
    free(ready);
}

gb_ahead *gb_ahead_new(gb_case_queue *queue, const gb_shapes *shapes) {
    gb_ahead *self = gb_new(1, sizeof *self);
    *self = (gb_ahead){.queue = queue,
                       .shapes = shapes,
                       .cases = g_ptr_array_new_with_free_func(free_case),
                       .compilers = gb_new(queue->devices.count, sizeof(compiler))};
    return self;
}

void gb_ahead_free(gb_ahead *self) {
    g_ptr_array_unref(self->cases);
    free(self->compilers);
    free(self);
}

static int width_of(const gb_ahead *self) {
    return (int)gb_min(gb_min(self->queue->request->limits.threads, gb_host_cores()), WINDOW);
}

static gb_process_limits limits_of(const gb_ahead *self) {
    gb_process_limits limits = self->queue->request->limits;
    limits.timeout = fmin(limits.timeout, MOST_SECONDS);
    return limits;
}

/* For a case. A full window, with its second inputs, takes a quarter of the free memory at most. */
static uint64_t ration(void) {
    return gb_min((int64_t)gb_host_free_memory() / 4 / 2 / WINDOW, 512 << 20) + 1;
}

/* A larger one has work for all cores by itself, and needs the memory. */
static bool is_small(const gb_ahead *self, const gb_ready_case *ready) {
    return width_of(self) > 1 && ready->obstacle.result == GB_RESULT_OK &&
           gb_case_bytes(ready) <= ration();
}

/* ---- Inputs and answers ---- */

static const gb_planned_case *planned_at(const gb_ahead *self, size_t place) {
    return (gb_planned_case *)self->queue->cases.items + place;
}

static bool is_plugins(const gb_planned_case *planned) {
    return *gb_plugin_of(planned->algorithm->name, NULL);
}

/* Ours are made in the runner, by all its threads. */
static bool finish_input(const gb_ahead *self, gb_ready_case *ready) {
    gb_ration_host_memory(ration());
    bool has_failed =
        !is_plugins(ready->planned) && gb_case_queue_make(self->queue, ready->planned, ready);
    gb_ration_host_memory(0);
    return !has_failed && ready->parameters && ready->obstacle.result == GB_RESULT_OK;
}

/* It stops at a file, whose notices and errors belong to its own case. */
static void make_inputs(gb_ahead *self) {
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func(free);
    size_t most = gb_min((int64_t)self->place + WINDOW, (int64_t)self->queue->cases.count);
    for (self->end = self->place + 1; self->end < most && !planned_at(self, self->end)->input;
         self->end++) {
        gb_ready_case *ready = gb_new(1, sizeof *ready);
        g_ptr_array_add(self->cases, ready);
        gb_task *task = gb_input_task(planned_at(self, self->end), limits_of(self), ready);
        if (task) {
            task->job.most_bytes = ration();
            g_ptr_array_add(tasks, task);
        }
    }
    gb_run_side_by_side(tasks, width_of(self));
    unsigned made = 0;
    while (made < self->cases->len && finish_input(self, self->cases->pdata[made]))
        made++;
    g_ptr_array_set_size(self->cases, (int)made);
}

static void prepare_cases(gb_ahead *self) {
    if (self->place + 1 < self->end)
        return;
    gb_device_lock lock = gb_lock_device(NULL, false, self->queue->request->limits.timeout);
    gb_progress_phase("preparing the next cases");
    make_inputs(self);
    gb_try_for_answers(self->cases, limits_of(self), width_of(self));
    gb_unlock_device(lock);
}

/* A plug-in's generator and reference seldom use more than one core. */
gb_status gb_ahead_load(gb_ahead *self, size_t place, gb_ready_case **ready) {
    self->place = place;
    if (self->cases->len) {
        *ready = g_ptr_array_steal_index(self->cases, 0);
        return GB_OK;
    }
    *ready = gb_new(1, sizeof **ready);
    if (gb_case_queue_load(self->queue, place, *ready))
        return gb_failure();
    if (is_plugins((*ready)->planned) && is_small(self, *ready))
        prepare_cases(self);
    return GB_OK;
}

/* ---- Programs ---- */

static void add_compiles(const gb_ahead *self, gb_measurement_order order,
                         const gb_chosen_device *device, size_t first, GPtrArray *tasks) {
    const gb_list *variants = &order.ready->planned->variants;
    for (size_t i = first; i < variants->count; i++) {
        order.planned = (gb_planned_variant *)variants->items + i;
        if (!gb_runs_on(order.planned, device))
            continue;
        gb_values tuned;
        order.tuned = gb_find_shape(self->shapes, &order, &tuned) ? &tuned : NULL;
        gb_task *task = gb_new(1, sizeof *task);
        *task = (gb_task){.job = gb_order_job(&order, GB_JOB_COMPILE), .limits = limits_of(self)};
        g_ptr_array_add(tasks, task);
    }
}

/* One slow compile may be of the only program. */
void gb_ahead_compile(gb_ahead *self, const gb_measurement_order *order,
                      const gb_measurement_record *done) {
    const gb_chosen_device *devices = self->queue->devices.items, *device = devices;
    while (&device->info != order->device)
        device++;
    compiler *its = &self->compilers[device - devices];
    const gb_process_record *first = done->processes.items;
    if (!done->processes.count || first->compile < SLOW_NANOSECONDS || order->rules.recompiles ||
        self->place < its->end || ++its->slow_compiles < 2 || !is_small(self, order->ready))
        return;
    prepare_cases(self);
    *its = (compiler){.end = self->end};

    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func(free);
    gb_measurement_order next = gb_case_queue_order(self->queue, order->ready);
    next.device = order->device;
    next.rules.check_only = true;
    add_compiles(self, next, device,
                 order->planned + 1 - (gb_planned_variant *)order->ready->planned->variants.items,
                 tasks);
    for (size_t i = 0; i < self->cases->len; i++) {
        next.ready = self->cases->pdata[i];
        add_compiles(self, next, device, 0, tasks);
    }
    /* Whoever holds a GPU's lock never waits for the cores', so these two cannot deadlock. */
    gb_device_lock cores = gb_lock_device(NULL, false, order->limits.timeout);
    gb_device_lock gpu = order->device->is_cpu
                             ? GB_NO_LOCK
                             : gb_lock_device(order->device, false, order->limits.timeout);
    gb_progress_phase("compiling the next kernels");
    if (tasks->len > 1)
        gb_run_side_by_side(tasks, width_of(self));
    gb_unlock_device(gpu);
    gb_unlock_device(cores);
}
