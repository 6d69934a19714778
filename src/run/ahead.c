#include "run/queue.h"

#include <math.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/host.h"
#include "base/numbers.h"
#include "plan/plan.h"
#include "run/lock.h"
#include "run/prepare.h"
#include "run/progress.h"

enum {
    WINDOW = 16,         /* cases, and workers */
    LEAST_COMPILERS = 4, /* fewer would hardly make up for their starts */
    MOST_CONTEXTS = 6,   /* a GPU makes them one at a time */
    MOST_LOADED = 32,    /* programs, which is fewer than a worker keeps */
    MOST_SECONDS = 30,
    SLOW_NANOSECONDS = 120000000, /* more than a program takes to come from a cache */
};

struct gb_ahead {
    gb_case_queue *queue;
    const gb_shapes *shapes;
    size_t place, end; /* of the present case, and of those that have been tried */
    GPtrArray *cases;  /* gb_ready_case: those right after the present one */
    size_t compiled;   /* the place of the first case whose programs may not have been */
    bool has_second;   /* the case before those has a second input */
    bool is_cold;      /* the cache is new, as it has no answers */
};

gb_ahead *gb_ahead_new(gb_case_queue *queue, const gb_shapes *shapes) {
    g_autofree char *answers = gb_cache_path("reference", "");
    gb_ahead *self = gb_new(1, sizeof *self);
    *self = (gb_ahead){.queue = queue,
                       .shapes = shapes,
                       .cases = g_ptr_array_new_with_free_func((GDestroyNotify)gb_case_free),
                       .is_cold = !g_file_test(answers, G_FILE_TEST_EXISTS)};
    return self;
}

void gb_ahead_free(gb_ahead *self) {
    g_ptr_array_unref(self->cases);
    free(self);
}

static int width_of(const gb_ahead *self) {
    return (int)gb_min(self->queue->request->limits.threads, WINDOW);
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
    return (gb_planned_case *)self->queue->cases->data + place;
}

static bool is_plugins(const gb_planned_case *planned) {
    return *gb_plugin_of(planned->algorithm->name, NULL);
}

/* Ours are made in the runner, by all its threads. A plug-in's second input may have failed for the
 * sake of the others beside it, and the case would then be checked less. */
static bool finish_input(const gb_ahead *self, gb_ready_case *ready) {
    if (is_plugins(ready->planned))
        return ready->parameters && (ready->second || !self->has_second);
    gb_ration_host_memory(ration());
    gb_status status = gb_case_queue_make(self->queue, ready->planned, ready);
    gb_ration_host_memory(0);
    return !status && ready->obstacle.result == GB_RESULT_OK;
}

/* It stops at a file, whose notices and errors belong to its own case. */
static void make_inputs(gb_ahead *self) {
    g_autoptr(GArray) tasks = GB_ARRAY_OF(gb_task);
    size_t most = gb_min((int64_t)self->place + WINDOW, (int64_t)self->queue->cases->len);
    for (self->end = self->place + 1; self->end < most && !planned_at(self, self->end)->input;
         self->end++) {
        gb_ready_case *ready = gb_new(1, sizeof *ready);
        g_ptr_array_add(self->cases, ready);
        gb_task *task = gb_input_task(planned_at(self, self->end), limits_of(self), ready, tasks);
        if (task)
            task->job.most_bytes = ration();
    }
    gb_run_tasks(tasks, width_of(self));
    unsigned made = 0;
    while (made < self->cases->len && finish_input(self, self->cases->pdata[made]))
        made++;
    g_ptr_array_set_size(self->cases, (int)made);
}

static void prepare_cases(gb_ahead *self, const gb_ready_case *present) {
    if (self->place + 1 < self->end)
        return;
    gb_device_lock lock = gb_lock_device(NULL, false, self->queue->request->limits.timeout);
    gb_progress_phase("preparing the next cases");
    self->has_second = present->second;
    make_inputs(self);
    if (!self->queue->request->rules.compiles_for)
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
        prepare_cases(self, *ready);
    return GB_OK;
}

/* ---- Programs ---- */

/* CUDA's compiler needs no GPU. */
static bool is_cuda(const gb_device_info *device) {
    return g_str_equal(device->backend, "cuda");
}

static bool needs_gpu(const gb_device_info *device) {
    return !device->is_cpu && !is_cuda(device);
}

/* The programs of the cases that are ready. A case's variants are the likeliest to share one, so
 * they stand far apart, and the later find it in the cache. */
static GArray *list_programs(const gb_ahead *self, const gb_ready_case *present,
                             const gb_chosen_device *device) {
    GArray *tasks = GB_ARRAY_OF(gb_task);
    for (size_t place = 0, most = 1; place < most; place++) {
        for (size_t i = 0; i <= self->cases->len; i++) {
            const gb_ready_case *ready = i ? self->cases->pdata[i - 1] : present;
            const GArray *variants = ready->planned->variants;
            most = MAX(most, variants->len);
            if (place >= variants->len)
                continue;
            gb_measurement_order order = gb_case_queue_order(self->queue, ready);
            order.planned = &g_array_index(variants, gb_planned_variant, place);
            order.device = &device->info;
            order.limits = limits_of(self);
            gb_values tuned;
            order.tuned = gb_find_shape(self->shapes, &order, &tuned) ? &tuned : NULL;
            gb_task task = gb_order_task(&order, GB_JOB_COMPILE);
            if (gb_runs_on(order.planned, device))
                gb_append(tasks, &task);
        }
    }
    return tasks;
}

static void add_helpers(const GArray *programs, int share, GArray *tasks) {
    GB_EACH_IN (const gb_task, program, programs) {
        gb_task *task = gb_append(tasks, program);
        const gb_device_info *device = &task->job.device;
        task->job.process = GB_HELPER;
        task->job.rules.compiles_for = is_cuda(device) ? device->compute_capability : 0;
        task->most_alike = needs_gpu(device) ? MIN(share, MOST_CONTEXTS) : share;
    }
}

/* While the last helpers finish, the worker that will measure can start. PoCL is slow even to find
 * a program in its cache, so there it loads them too. */
static void add_start(const GArray *programs, GArray *spares) {
    GB_EACH (program, (const gb_task *)programs->data, MIN(programs->len, MOST_LOADED)) {
        const gb_job *job = &program->job;
        if (gb_is_users_code(job) || job->rules.compiles_for)
            return;
        gb_task *task = gb_append(spares, program);
        task->most_alike = 1;
        task->is_spare = true;
        if (job->device.is_cpu)
            continue;
        /* A GPU's checks have kernels of their own. */
        task->job.kind = task->answers ? GB_JOB_MEASURE : GB_JOB_COMPILE;
        return;
    }
}

/* The devices share the cores from the start, since each further helper of one has to load its
 * compiler. One GPU only, since two runs could each hold the lock that the other wants. */
static void compile_window(const gb_ahead *self, const gb_ready_case *ready) {
    const gb_device_info *gpu = NULL;
    g_autoptr(GPtrArray) devices = g_ptr_array_new();
    GB_EACH_IN (const gb_chosen_device, device, self->queue->devices) {
        if (device->info.runs_c || (gpu && needs_gpu(&device->info)))
            continue;
        gpu = needs_gpu(&device->info) ? &device->info : gpu;
        g_ptr_array_add(devices, (void *)device);
    }
    g_autoptr(GArray) tasks = GB_ARRAY_OF(gb_task), spares = GB_ARRAY_OF(gb_task);
    for (size_t i = 0; i < devices->len; i++) {
        const gb_chosen_device *device = devices->pdata[i];
        g_autoptr(GArray) programs = list_programs(self, ready, device);
        add_helpers(programs, (int)gb_ceil_div(width_of(self), devices->len), tasks);
        if (device->info.is_cpu || (gpu && g_str_equal(gpu->uuid, device->info.uuid)))
            add_start(programs, spares);
    }
    if (tasks->len < LEAST_COMPILERS)
        return;
    g_array_append_vals(tasks, spares->data, spares->len);
    double patience = self->queue->request->limits.timeout;
    gb_device_lock cores = gb_lock_device(NULL, false, patience);
    gb_device_lock lock = gpu ? gb_lock_device(gpu, false, patience) : GB_NO_LOCK;
    gb_progress_phase("compiling the next kernels");
    gb_run_tasks(tasks, width_of(self));
    gb_unlock_device(lock);
    gb_unlock_device(cores);
}

void gb_ahead_compile(gb_ahead *self, const gb_ready_case *ready,
                      const gb_measurement_record *done) {
    const gb_process_record *first =
        done && done->processes->len ? (gb_process_record *)done->processes->data : NULL;
    bool is_cold = self->is_cold || (first && first->compile > SLOW_NANOSECONDS);
    if (!is_cold || self->place < self->compiled || self->queue->request->rules.recompiles ||
        !gb_case_queue_compiles(self->queue) || width_of(self) < LEAST_COMPILERS ||
        !is_small(self, ready))
        return;
    prepare_cases(self, ready);
    self->compiled = self->end;
    self->is_cold = false;
    compile_window(self, ready);
}
