#include "run/run.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "measure/dump.h"
#include "plan/plan.h"
#include "run/progress.h"
#include "run/queue.h"
#include "run/resume.h"
#include "run/serve.h"
#include "run/shapes.h"

/* "all" times the reference where a repetition has at most this many operations and bytes. */
static const double reference_work = 2e9;

typedef struct {
    const gb_run_request *request;
    gb_run *run;
    gb_run_record record;
    gb_case_queue queue;
    gb_shapes shapes;
    gb_ahead *ahead;
    gb_server *server; /* NULL unless it is a gate's side */
    GArray *earlier;   /* the measurements of a resumed run */
    size_t case_place, measurement_number;
} runner;

static void announce(const gb_measurement_record *record) {
    bool is_ok = record->result == GB_RESULT_OK;
    gb_short_text time =
        record->median >= 0 ? gb_duration_text(record->median) : (gb_short_text){""};
    g_autofree char *outcome =
        g_strdup_printf("%s%s%s", gb_result_name(record->result), !is_ok || *time.text ? ", " : "",
                        is_ok ? time.text : record->message);
    /* Where the table follows on the terminal, that has the failures. */
    gb_progress_outcome(outcome, !is_ok && !isatty(STDOUT_FILENO));
    if (record->dump)
        gb_progress_notice("wrote the outputs to %s", record->dump);
}

/* Shards and a gate's sides count alike in their own databases, so the UUID keeps them apart. */
static const char *folder_in(const char *parent, const runner *self,
                             const gb_measurement_order *order) {
    return parent ? gb_intern("%s/run%" PRId64 "-%zu-%s-%s-%.8s", parent, self->record.id,
                              self->measurement_number, order->planned->variant->name,
                              order->device->backend, self->record.uuid)
                  : NULL;
}

static void name_task(const runner *self, const gb_measurement_order *order, const char *device) {
    gb_progress_task(
        "[%zu/%u] %s on %s, %s", self->case_place + 1, self->queue.cases->len,
        gb_label_variant(order->planned->variant->name, gb_settings_json(order->planned)), device,
        order->ready->planned->name);
}

static gb_status store(runner *self, const gb_measurement_order *order,
                       const gb_measurement_record *record) {
    const gb_stored_run *run = &self->run->stored;
    bool is_ok = record->result == GB_RESULT_OK;
    if ((record->dump &&
         gb_dump_legends(record->dump, order->ready->planned->algorithm, &order->ready->problem)) ||
        gb_store_add_measurement(run->store, run->id, record) ||
        (is_ok && *order->agreement.digest.hex &&
         gb_store_mark_compared(run->store, run->id, record)))
        return gb_failure();
    self->run->counts[record->result]++;
    name_task(self, order, order->device->id);
    announce(record);
    gb_server_add_result(self->server, order);
    gb_ahead_compile(self->ahead, order->ready, record);
    return GB_OK;
}

/* Empties the list. The order is the one that they were copied from, and learns their digest. */
static gb_status measure(runner *self, GArray *orders, gb_measurement_order *order) {
    const gb_measurement_order *all = (gb_measurement_order *)orders->data;
    size_t count = orders->len;
    if (count == 0)
        return GB_OK;
    name_task(self, all, count > 1 ? "several devices" : all->device->id);
    g_autofree gb_measurement *measurements = gb_new(count, sizeof *measurements);
    gb_status status = count > 1 ? gb_measure(all, count, measurements)
                                 : gb_measure_tuned(&self->shapes, all, measurements);
    for (size_t i = 0; i < count; i++) {
        gb_measurement_record *record = &measurements[i].record;
        status = status ? status : store(self, &all[i], record);
        gb_agree_on(order, record);
        gb_free_details(record);
    }
    g_array_set_size(orders, 0);
    return status;
}

static gb_status measure_variant(runner *self, gb_measurement_order *order,
                                 const gb_planned_variant *planned) {
    if (order->planned && order->planned->variant != planned->variant)
        order->agreement = (gb_agreement){0};
    order->planned = planned;
    const gb_outline *outline = &order->ready->outline;
    double work = outline->operations + outline->least_bytes + outline->reference_effort;
    /* The reference of a ceiling only checks: it does not do the probe's work. */
    bool is_worth_timing = planned != gb_planned_reference(order->ready->planned->algorithm) ||
                           order->ready->planned->variants->len == 0 ||
                           (work > 0 && work <= reference_work && !outline->ceiling);
    bool is_plain =
        !self->request->dump_folder && !self->request->repro_folder && !self->shapes.records->len;
    g_autoptr(GArray) together = GB_ARRAY_OF(gb_measurement_order);
    GB_EACH_IN (const gb_chosen_device, device, self->queue.devices) {
        if (!gb_runs_on(planned, device) || !(is_worth_timing || device->is_named))
            continue;
        order->device = &device->info;
        const gb_measurement_record *done = gb_find_earlier(self->earlier, order);
        if (done) {
            gb_agree_on(order, done);
            continue;
        }
        self->measurement_number++;
        order->dump_folder = folder_in(self->request->dump_folder, self, order);
        order->repro_folder = folder_in(self->request->repro_folder, self, order);
        bool is_alone = !is_plain || !gb_may_take_turns(order, together);
        if (is_alone && measure(self, together, order))
            return gb_failure();
        gb_append(together, order);
        if (is_alone && measure(self, together, order))
            return gb_failure();
    }
    return measure(self, together, order);
}

static bool is_first_of_variant(const gb_planned_variant *variants, size_t place) {
    for (size_t i = 0; i < place; i++)
        if (variants[i].variant == variants[place].variant)
            return false;
    return true;
}

/* A variant's settings follow each other, whichever sections they came from, to share a digest. */
static gb_status measure_variants(runner *self, const gb_ready_case *ready) {
    const gb_planned_variant *variants = (const gb_planned_variant *)ready->planned->variants->data;
    size_t count = ready->planned->variants->len;
    gb_measurement_order order = gb_case_queue_order(&self->queue, ready);
    gb_ahead_compile(self->ahead, ready, NULL);
    if (!ready->planned->skips_reference &&
        measure_variant(self, &order, gb_planned_reference(ready->planned->algorithm)))
        return gb_failure();
    for (size_t first = 0; first < count; first++) {
        if (!is_first_of_variant(variants, first))
            continue;
        for (size_t i = first; i < count; i++)
            if (variants[i].variant == variants[first].variant &&
                measure_variant(self, &order, &variants[i]))
                return gb_failure();
    }
    return GB_OK;
}

static gb_status begin_or_resume(runner *self, gb_stored_run *run) {
    gb_run_record record;
    gb_status status = gb_describe_run(self->request, self->queue.selection, &record);
    if (!status)
        status = self->request->resumes
                     ? gb_resume_run(run, &record, self->request->resumed_id, self->earlier)
                     : gb_store_begin_run(run->store, &record, &run->id);
    g_array_unref(record.kernel_files);
    return status ? status : gb_load_run(*run, &self->record);
}

static gb_status begin(runner *self) {
    const gb_run_request *request = self->request;
    gb_stored_run *run = &self->run->stored;
    if (run->store)
        return GB_OK;
    if ((request->dump_folder && gb_make_folders(request->dump_folder)) ||
        gb_store_open(request->database, GB_STORE_WRITE, &run->store) ||
        gb_load_shapes(request, run->store, &self->shapes) || begin_or_resume(self, run)) {
        gb_close_run(run);
        return gb_failure();
    }
    GB_EACH_RESULT (done, self->earlier)
        self->run->counts[done->result]++;
    self->measurement_number = self->earlier->len;
    return GB_OK;
}

/* A new run begins only once its first input has been accepted, so bad input leaves no trace. */
static gb_status run_case(runner *self) {
    g_autoptr(gb_ready_case) ready = NULL;
    gb_status status = GB_OK;
    gb_server_begin_case(self->server, self->case_place);
    if (gb_ahead_load(self->ahead, self->case_place, &ready) || begin(self) ||
        gb_check_earlier_input(self->earlier, ready) || gb_case_queue_answer(&self->queue, ready) ||
        measure_variants(self, ready))
        status = gb_failure();
    gb_server_end_case(self->server, g_steal_pointer(&ready));
    return status;
}

static gb_status run_cases(runner *self) {
    const GArray *cases = self->queue.cases;
    /* A shard that gets no case is stored all the same, so that nobody misses it. */
    if ((cases->len == 0 || self->request->resumes) && begin(self))
        return gb_failure();
    for (self->case_place = gb_first_open_case(self->earlier, cases); self->case_place < cases->len;
         self->case_place++)
        if (run_case(self))
            return gb_failure();
    if (self->shapes.outdated)
        gb_progress_notice("results in the default shape, since theirs was tuned for another "
                           "driver, thread count or code: %zu; \"gpubench tune\" renews them",
                           self->shapes.outdated);
    /* A failure is the greater news, and what an earlier attempt compiled is not known. */
    size_t sound = self->run->counts[GB_RESULT_OK] + self->run->counts[GB_RESULT_UNSUPPORTED];
    return self->earlier->len == 0 && sound == self->measurement_number
               ? gb_case_queue_check_kernels(&self->queue)
               : GB_OK;
}

gb_status gb_execute(const gb_run_request *request, gb_run *run) {
    runner self = {.request = request, .run = run, .earlier = GB_ARRAY_OF(gb_measurement_record)};
    *run = (gb_run){0};
    gb_status status = gb_case_queue_open(request, &self.queue);
    self.ahead = gb_ahead_new(&self.queue, &self.shapes);
    self.server = request->side ? gb_server_new(&self.queue, &self.shapes) : NULL;
    if (status || run_cases(&self) || (self.server && gb_serve(self.server, run->stored)))
        status = gb_failure();
    gb_server_free(self.server);
    gb_ahead_free(self.ahead);
    run->exit_status =
        gb_case_queue_close(&self.queue, run->counts, status ? status : request->trouble);
    gb_shapes_free(&self.shapes);
    g_array_unref(self.earlier);
    return status ? status : gb_store_end_run(run->stored.store, run->stored.id, run->exit_status);
}
