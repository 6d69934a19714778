#include "run/run.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "measure/dump.h"
#include "plan/plan.h"
#include "run/environment.h"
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

static char *folder_in(const char *parent, const runner *self, const gb_measurement_order *order) {
    if (!parent)
        return NULL;
    return g_strdup_printf("%s/run%" PRId64 "-%zu-%s-%s", parent, self->run->id,
                           self->measurement_number, order->planned->variant->name,
                           order->device->backend);
}

static void name_task(const runner *self, const gb_measurement_order *order, const char *device) {
    g_autofree char *settings = gb_settings_json(order->planned);
    g_autofree char *variant = gb_label_variant(order->planned->variant->name, settings);
    gb_progress_task("[%zu/%u] %s on %s, %s", self->case_place + 1, self->queue.cases->len, variant,
                     device, order->ready->planned->name);
}

static gb_status store(runner *self, gb_measurement_order *order,
                       const gb_measurement_record *record) {
    gb_run *run = self->run;
    bool is_ok = record->result == GB_RESULT_OK;
    if ((record->dump &&
         gb_dump_legends(record->dump, order->ready->planned->algorithm, &order->ready->problem)) ||
        gb_store_add_measurement(run->store, run->id, record) ||
        (is_ok && *order->agreement.digest.hex &&
         gb_store_mark_compared(run->store, run->id, record)))
        return gb_failure();
    run->counts[record->result]++;
    name_task(self, order, order->device->id);
    announce(record);
    gb_server_add_result(self->server, order);
    gb_ahead_compile(self->ahead, order->ready, record);
    if (is_ok)
        gb_agree_on(order, record->digest);
    return GB_OK;
}

static gb_status measure_alone(runner *self, gb_measurement_order *order) {
    self->measurement_number++;
    name_task(self, order, order->device->id);
    g_autofree char *dump = folder_in(self->request->dump_folder, self, order);
    g_autofree char *repro = folder_in(self->request->repro_folder, self, order);
    order->dump_folder = dump;
    order->repro_folder = repro;
    gb_measurement measurement;
    gb_status status = gb_measure_tuned(&self->shapes, order, &measurement)
                           ? gb_failure()
                           : store(self, order, &measurement.record);
    gb_measurement_free(&measurement);
    return status;
}

/* Empties the list. */
static gb_status measure_together(runner *self, GArray *orders) {
    gb_measurement_order *all = (gb_measurement_order *)orders->data;
    if (orders->len == 0)
        return GB_OK;
    name_task(self, all, orders->len > 1 ? "several devices" : all->device->id);
    g_autofree gb_measurement *measurements = gb_new(orders->len, sizeof *measurements);
    gb_status status = gb_measure_in_turns(orders, measurements);
    for (size_t i = 0; i < orders->len; i++) {
        status = status ? status : store(self, &all[i], &measurements[i].record);
        gb_measurement_free(&measurements[i]);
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
        if (!done && is_plain && gb_may_take_turns(order, together))
            gb_append(together, order);
        else if (!done && (measure_together(self, together) || measure_alone(self, order)))
            return gb_failure();
        if (done && done->result == GB_RESULT_OK)
            gb_agree_on(order, done->digest);
    }
    return measure_together(self, together);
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

static gb_status begin_or_resume(runner *self, gb_store *store) {
    g_autoptr(GPtrArray) texts = gb_new_memory();
    gb_run_record record;
    gb_status status = gb_describe_run(self->request, self->queue.selection, texts, &record);
    if (!status)
        status = self->request->resumes ? gb_resume_run(store, &record, self->request->resumed_id,
                                                        &self->run->id, self->earlier)
                                        : gb_store_begin_run(store, &record, &self->run->id);
    g_array_unref(record.kernel_files);
    return status;
}

static gb_status begin(runner *self) {
    const gb_run_request *request = self->request;
    gb_store *store = NULL;
    if (self->run->store)
        return GB_OK;
    if ((request->dump_folder && gb_make_folders(request->dump_folder)) ||
        gb_store_open(request->database, GB_STORE_WRITE, &store) ||
        gb_load_shapes(request, store, &self->shapes) || begin_or_resume(self, store)) {
        gb_store_close(store);
        return gb_failure();
    }
    self->run->store = store;
    for (size_t i = 0; i < self->earlier->len; i++)
        self->run->counts[gb_measurement_at(self->earlier, i)->result]++;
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
    self->run->is_empty_shard = cases->len == 0;
    if ((self->run->is_empty_shard || self->request->resumes) && begin(self))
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
    bool is_whole = self->earlier->len == 0;
    for (int result = 0; result < GB_RESULT_UNSUPPORTED; result++)
        is_whole &= result == GB_RESULT_OK || self->run->counts[result] == 0;
    return is_whole ? gb_case_queue_check_kernels(&self->queue) : GB_OK;
}

gb_status gb_execute(const gb_run_request *request, gb_run *run) {
    g_autoptr(GArray) earlier = GB_ARRAY_OF(gb_measurement_record);
    runner self = {.request = request, .run = run, .earlier = earlier};
    *run = (gb_run){0};
    gb_status status = gb_case_queue_open(request, &self.queue);
    self.ahead = gb_ahead_new(&self.queue, &self.shapes);
    self.server = request->is_side ? gb_server_new(&self.queue, &self.shapes) : NULL;
    if (status || run_cases(&self) ||
        (self.server && gb_serve(self.server, (gb_stored_run){run->store, run->id})))
        status = gb_failure();
    gb_server_free(self.server);
    gb_ahead_free(self.ahead);
    run->has_lost_worker = !gb_dismiss_workers();
    gb_case_queue_free(&self.queue);
    gb_shapes_free(&self.shapes);
    return status;
}

int gb_exit_status_of(const gb_run *run, gb_status status) {
    const size_t *counts = run->counts;
    if (counts[GB_RESULT_WRONG])
        return GB_EXIT_WRONG;
    if (status == GB_BAD_INPUT)
        return GB_EXIT_USAGE;
    bool has_failed = status || counts[GB_RESULT_BUILD_FAILED] || counts[GB_RESULT_CRASHED] ||
                      counts[GB_RESULT_TIMEOUT] || run->has_lost_worker;
    return has_failed || (counts[GB_RESULT_OK] == 0 && !run->is_empty_shard) ? GB_EXIT_FAILED
                                                                             : GB_EXIT_OK;
}

gb_status gb_finish_run(const gb_run *run, gb_status status, gb_status trouble, int *exit_status) {
    if (!run->store)
        return status;
    *exit_status = gb_exit_status_of(run, status ? status : trouble);
    /* A run that was cut short stays unfinished, with all that it had measured. */
    return status ? status : gb_store_end_run(run->store, run->id, *exit_status);
}
