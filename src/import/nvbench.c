/* The JSON of nvbench's --json, in its layout 1.x. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/shell.h"
#include "base/text.h"
#include "import/document.h"
#include "import/readings.h"

/* The first that a state has is its time. They are variants, so that no two kinds are compared. */
static const struct {
    const char *variant, *tag;
} clocks[] = {
    {"cold", "nv/cold/time/gpu/mean"},
    {"batch", "nv/batch/time/gpu/mean"},
    {"cpu_only", "nv/cpu_only/time/cpu/mean"},
};

static const json_t *member_with(const json_t *array, const char *key, const char *text) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (gb_has_word(json_array_get(array, i), key, text))
            return json_array_get(array, i);
    return NULL;
}

static const json_t *item_of(const json_t *summaries, const char *tag) {
    const json_t *data = json_object_get(member_with(summaries, "tag", tag), "data");
    return member_with(data, "name", "value");
}

/* It writes numbers as strings, to keep their digits. */
static double value_of(const json_t *summaries, const char *tag) {
    const json_t *item = item_of(summaries, tag);
    const char *text = gb_fetched_text(item, "value");
    char *end = NULL;
    double value = strtod(text, &end);
    return !*text ? gb_fetched_real(item, "value") : *end ? NAN : value;
}

static gb_device_info device_of(const json_t *document, const json_t *state) {
    gb_device_info device = {.id = "cpu", .backend = "imported", .name = "unnamed", .is_cpu = true};
    const json_t *devices = json_object_get(document, "devices");
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *gpu = json_array_get(devices, i);
        if (gb_fetched_real(gpu, "id") != gb_fetched_real(state, "device"))
            continue;
        device = (gb_device_info){.backend = "imported"};
        device.compute_units = (int)fmin(fmax(gb_fetched_real(gpu, "number_of_sms"), 0), 1e6);
        gb_append_text(device.id, sizeof device.id, "cuda:%.0f", gb_fetched_real(gpu, "id"));
        gb_copy_text(device.name, sizeof device.name, gb_fetched_text(gpu, "name"));
    }
    const json_t *versions = json_object_get(json_object_get(document, "meta"), "version");
    gb_append_text(device.driver, sizeof device.driver, "nvbench %s",
                   gb_fetched_text(json_object_get(versions, "nvbench"), "string"));
    return device;
}

/* Without the device's number, which says nothing of the work. */
static char *name_of(const json_t *benchmark, const json_t *state) {
    const char *axes = gb_fetched_text(state, "name");
    if (strncmp(axes, "Device=", strlen("Device=")) == 0)
        axes += strcspn(axes, " ");
    axes += strspn(axes, " ");
    return gb_format("%s%s%s", gb_fetched_text(benchmark, "name"), *axes ? "/" : "", axes);
}

static char *command_for(const json_t *document, const json_t *benchmark) {
    const json_t *arguments = json_object_get(json_object_get(document, "meta"), "argv");
    const char *program = json_string_value(json_array_get(arguments, 0));
    return program ? GB_SHELL_WORDS(program, "--benchmark", gb_fetched_text(benchmark, "name"))
                   : NULL;
}

static gb_reading read_state(const json_t *document, const json_t *benchmark, const json_t *state) {
    const json_t *summaries = json_object_get(state, "summaries");
    size_t clock = 0;
    for (size_t i = sizeof clocks / sizeof *clocks; i-- > 0;)
        clock = member_with(summaries, "tag", clocks[i].tag) ? i : clock;
    double seconds = value_of(summaries, clocks[clock].tag);
    bool is_skipped = json_is_true(json_object_get(state, "is_skipped"));
    bool is_timed = item_of(summaries, clocks[clock].tag);
    return (gb_reading){
        .name = name_of(benchmark, state),
        .command = command_for(document, benchmark),
        .tool = "nvbench",
        .variant = clocks[clock].variant,
        .device = device_of(document, state),
        .result = is_skipped ? GB_RESULT_UNSUPPORTED
                  : is_timed ? GB_RESULT_OK
                             : GB_RESULT_CRASHED,
        .message = is_skipped ? gb_fetched_text(state, "skip_reason") : "it has no mean time",
        .nanoseconds = seconds * 1e9,
        .bytes = value_of(summaries, "nv/cold/bw/global/bytes_per_second") * seconds,
        .items = value_of(summaries, "nv/cold/bw/item_rate") * seconds};
}

gb_status gb_read_nvbench(const json_t *document, gb_list *readings) {
    const json_t *benchmarks = json_object_get(document, "benchmarks");
    for (size_t i = 0; i < json_array_size(benchmarks); i++) {
        const json_t *benchmark = json_array_get(benchmarks, i);
        const json_t *states = json_object_get(benchmark, "states");
        if (json_is_object(states))
            return gb_fail(
                GB_BAD_INPUT,
                "this is nvbench's layout from before 1.0; write it again with a newer nvbench");
        if (!*gb_fetched_text(benchmark, "name"))
            return gb_fail(GB_BAD_INPUT, "a benchmark has no name");
        for (size_t j = 0; j < json_array_size(states); j++) {
            const json_t *state = json_array_get(states, j),
                         *device = json_object_get(state, "device");
            gb_reading reading = read_state(document, benchmark, state);
            gb_list_add(readings, &reading);
            if (reading.device.is_cpu && device && !json_is_null(device) &&
                json_number_value(device) >= 0)
                return gb_fail(GB_BAD_INPUT, "%s ran on a device that \"devices\" does not list",
                               reading.name);
        }
    }
    return GB_OK;
}
