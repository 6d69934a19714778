#include "run/shapes.h"

#include <stdlib.h>

#include "base/files.h"
#include "base/text.h"
#include "plan/plugins.h"
#include "run/settings.h"

enum { LARGEST_PROGRAM = 1 << 30 };

gb_digest gb_program_digest(const gb_measurement_order *order) {
    const char *plugin =
        gb_plugin_of(order->ready->planned->algorithm->name, order->planned->variant->name);
    gb_digest digest = {""};
    char *code = NULL;
    size_t size = 0;
    if (order->device->runs_c &&
        !gb_read_file(*plugin ? plugin : "/proc/self/exe", LARGEST_PROGRAM, &code, &size))
        digest = gb_digest_bytes(code, size);
    free(code);
    return digest;
}

static bool is_for_work(const json_t *row, const gb_measurement_order *order) {
    return json_object_get(row, "tuned_settings") && gb_is_row_of(row, order) &&
           gb_fetched_is(row, "parameters", order->ready->parameters) &&
           gb_fetched_is(row, "input_digest", order->ready->input_digest.hex) &&
           gb_fetched_is(row, "backend", order->device->backend) &&
           gb_fetched_is(row, "device_name", order->device->name);
}

static bool is_for_setup(const json_t *row, const gb_device_info *device) {
    return gb_fetched_is(row, "platform", device->platform) &&
           gb_fetched_is(row, "driver", device->driver) &&
           gb_fetched_is(row, "compiler", device->compiler) &&
           gb_fetched_integer(row, "compute_units") == device->compute_units &&
           (!device->runs_c || gb_fetched_is(row, "isa", gb_isa_name(device->isa)));
}

/* One that is for this setup too, if there is one. */
static const json_t *nearest_row(const gb_shapes *shapes, const gb_measurement_order *order) {
    const json_t *nearest = NULL;
    for (size_t i = 0; i < json_array_size(shapes->rows); i++) {
        const json_t *row = json_array_get(shapes->rows, i);
        if (is_for_work(row, order) && (!nearest || is_for_setup(row, order->device)))
            nearest = row;
    }
    return nearest;
}

static bool read_shape(const json_t *row, const gb_measurement_order *order, gb_values *tuned) {
    return row && is_for_setup(row, order->device) &&
           !gb_read_stored_values(order->planned->variant->settings,
                                  gb_fetched_text(row, "tuned_settings"), false, tuned);
}

static bool is_overruled(const gb_values *tuned, const gb_values *planned) {
    for (int i = 0; i < tuned->count; i++)
        if (tuned->items[i].given && planned->items[i].given)
            return true;
    return false;
}

bool gb_find_shape(const gb_shapes *shapes, const gb_measurement_order *order, gb_values *tuned) {
    return read_shape(nearest_row(shapes, order), order, tuned) &&
           !is_overruled(tuned, &order->planned->settings);
}

static bool is_for_program(const json_t *row, const gb_measurement_order *order) {
    return !json_object_get(row, "program_digest") ||
           gb_fetched_is(row, "program_digest", gb_program_digest(order).hex);
}

gb_status gb_measure_tuned(gb_shapes *shapes, const gb_measurement_order *order,
                           gb_measurement *measurement) {
    const json_t *row = nearest_row(shapes, order);
    gb_values tuned;
    bool fits = read_shape(row, order, &tuned) && is_for_program(row, order);
    if (!row || (fits && is_overruled(&tuned, &order->planned->settings)))
        return gb_measure(order, measurement);
    if (fits) {
        /* Only the worker learns which kernels the variant compiles. */
        gb_measurement_order shaped = *order;
        shaped.tuned = &tuned;
        gb_copy_text(shaped.tuned_kernels.hex, sizeof shaped.tuned_kernels.hex,
                     gb_fetched_text(row, "kernel_digest"));
        if (gb_measure(&shaped, measurement))
            return gb_failure();
        if (gb_digest_equal(shaped.tuned_kernels, measurement->facts.kernel_digest) &&
            measurement->record.result != GB_RESULT_UNSUPPORTED)
            return GB_OK;
        gb_measurement_free(measurement);
    }
    shapes->outdated++;
    return gb_measure(order, measurement);
}
