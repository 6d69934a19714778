#include "run/shapes.h"

#include "base/files.h"
#include "base/text.h"
#include "plan/plan.h"

gb_status gb_load_shapes(const gb_run_request *request, gb_store *store, gb_shapes *shapes) {
    *shapes = (gb_shapes){0};
    if (request->is_untuned)
        shapes->records = GB_ARRAY_OF(gb_measurement_record);
    else if (request->shapes && !request->shapes_database)
        shapes->records = g_array_ref(request->shapes);
    if (shapes->records)
        return GB_OK;
    if (request->shapes_database &&
        gb_store_open(request->shapes_database, GB_STORE_READ, &shapes->source))
        return gb_failure();
    return gb_load_tuned_shapes(shapes->source ? shapes->source : store, &shapes->records);
}

void gb_shapes_free(gb_shapes *shapes) {
    g_clear_pointer(&shapes->records, g_array_unref);
    gb_store_close(shapes->source);
}

gb_digest gb_program_digest(const gb_measurement_order *order) {
    const char *plugin =
        gb_plugin_of(order->ready->planned->algorithm->name, order->planned->variant->name);
    return order->device->runs_c ? gb_digest_file(*plugin ? plugin : "/proc/self/exe", SIZE_MAX)
                                 : (gb_digest){""};
}

static bool is_for_work(const gb_measurement_record *shape, const gb_measurement_order *order) {
    return *shape->tuned_settings && gb_is_record_of(shape, order) &&
           g_str_equal(shape->problem.parameters, order->ready->parameters) &&
           g_str_equal(shape->problem.input_digest, order->ready->input_digest.hex) &&
           g_str_equal(shape->device->backend, order->device->backend) &&
           g_str_equal(shape->device->name, order->device->name);
}

static bool is_same_setup(const gb_device_info *then, const gb_device_info *now) {
    return g_str_equal(then->platform, now->platform) && g_str_equal(then->driver, now->driver) &&
           g_str_equal(then->compiler, now->compiler) &&
           then->compute_units == now->compute_units &&
           (!now->runs_c || (then->runs_c && then->isa == now->isa));
}

/* One that is for this setup too, if there is one. */
static const gb_measurement_record *nearest_shape(const gb_shapes *shapes,
                                                  const gb_measurement_order *order) {
    const gb_measurement_record *nearest = NULL;
    GB_EACH_IN (const gb_measurement_record, shape, shapes->records) {
        if (is_for_work(shape, order) && (!nearest || is_same_setup(shape->device, order->device)))
            nearest = shape;
    }
    return nearest;
}

static bool read_shape(const gb_measurement_record *shape, const gb_measurement_order *order,
                       gb_values *tuned) {
    return shape && is_same_setup(shape->device, order->device) &&
           !gb_read_stored_values(order->planned->variant->settings, shape->tuned_settings, false,
                                  tuned);
}

static bool is_overruled(const gb_values *tuned, const gb_values *planned) {
    for (int i = 0; i < tuned->count; i++)
        if (tuned->items[i].given && planned->items[i].given)
            return true;
    return false;
}

bool gb_find_shape(const gb_shapes *shapes, const gb_measurement_order *order, gb_values *tuned) {
    return read_shape(nearest_shape(shapes, order), order, tuned) &&
           !is_overruled(tuned, &order->planned->settings);
}

static bool is_for_program(const gb_measurement_record *shape, const gb_measurement_order *order) {
    const char *digest = shape->tuning.program_digest;
    return !digest || !*digest || g_str_equal(digest, gb_program_digest(order).hex);
}

gb_status gb_measure_tuned(gb_shapes *shapes, const gb_measurement_order *order,
                           gb_measurement *measurement) {
    const gb_measurement_record *shape = nearest_shape(shapes, order);
    gb_values tuned;
    bool fits = read_shape(shape, order, &tuned) && is_for_program(shape, order);
    if (!shape || (fits && is_overruled(&tuned, &order->planned->settings)))
        return gb_measure(order, 1, measurement);
    if (fits) {
        /* Only the worker learns which kernels the variant compiles. */
        gb_measurement_order shaped = *order;
        shaped.tuned = &tuned;
        gb_copy_text(shaped.tuned_kernels.hex, sizeof shaped.tuned_kernels.hex,
                     shape->kernel_digest);
        if (gb_measure(&shaped, 1, measurement))
            return gb_failure();
        if (gb_digest_equal(shaped.tuned_kernels, measurement->facts.kernel_digest) &&
            measurement->record.result != GB_RESULT_UNSUPPORTED)
            return GB_OK;
        gb_free_details(&measurement->record);
    }
    shapes->outdated++;
    return gb_measure(order, 1, measurement);
}
