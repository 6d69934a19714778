/* The JSON of nvbench's --json, in its layout 1.x. */
#include "import/document.h"

/* The first that a state has is its time. They are variants, so that no two kinds are compared. */
typedef enum { COLD, BATCH, CPU_ONLY, CLOCKS } clock_kind;
static const struct {
    const char *variant, *time;
} clocks[CLOCKS] = {
    {"cold", "time/gpu/mean"}, {"batch", "time/gpu/mean"}, {"cpu_only", "time/cpu/mean"}};

static const json_t *member_with(const json_t *array, const char *key, const char *text) {
    GB_EACH_ITEM (item, array)
        if (gb_has_word(item, key, text))
            return item;
    return NULL;
}

static const json_t *summary_of(const json_t *state, clock_kind clock, const char *what) {
    return member_with(json_object_get(state, "summaries"), "tag",
                       gb_intern("nv/%s/%s", clocks[clock].variant, what));
}

static const json_t *item_of(const json_t *state, clock_kind clock, const char *what) {
    return member_with(json_object_get(summary_of(state, clock, what), "data"), "name", "value");
}

/* It writes numbers as strings, to keep their digits. */
static double value_of(const json_t *item) {
    const char *text = gb_member_text(item, "value");
    char *end = NULL;
    double value = strtod(text, &end);
    return !*text ? gb_member_number(item, "value") : *end ? NAN : value;
}

static bool is_skipped(const json_t *state) {
    return json_is_true(json_object_get(state, "is_skipped"));
}

/* A state that did not run has no time, but only one on the host lacks a device in its name. */
static clock_kind clock_of(const json_t *state) {
    for (clock_kind clock = COLD; clock < CLOCKS; clock++)
        if (summary_of(state, clock, clocks[clock].time))
            return clock;
    return is_skipped(state) && !g_str_has_prefix(gb_member_text(state, "name"), "Device=")
               ? CPU_ONLY
               : COLD;
}

/* For a state on the host, nvbench writes whatever number it happens to hold as the device. */
static gb_device_info device_of(const json_t *document, const json_t *state) {
    gb_device_info device = {.id = "cpu", .backend = "imported", .name = "unnamed", .is_cpu = true};
    GB_EACH_ITEM (gpu, json_object_get(document, "devices")) {
        if (gb_member_number(gpu, "id") != gb_member_number(state, "device") ||
            clock_of(state) == CPU_ONLY)
            continue;
        device = (gb_device_info){.backend = "imported"};
        device.compute_units = (int)fmin(fmax(gb_member_number(gpu, "number_of_sms"), 0), 1e6);
        gb_append_text(device.id, sizeof device.id, "cuda:%.0f", gb_member_number(gpu, "id"));
        gb_copy_text(device.name, sizeof device.name, gb_member_text(gpu, "name"));
    }
    const json_t *versions = json_object_get(json_object_get(document, "meta"), "version");
    gb_append_text(device.driver, sizeof device.driver, "nvbench %s",
                   gb_member_text(json_object_get(versions, "nvbench"), "string"));
    return device;
}

/* Without the device's number, which says nothing of the work. */
static const char *name_of(const json_t *benchmark, const json_t *state) {
    const char *axes = gb_member_text(state, "name");
    if (g_str_has_prefix(axes, "Device="))
        axes += strcspn(axes, " ");
    axes += strspn(axes, " ");
    return gb_intern("%s%s%s", gb_member_text(benchmark, "name"), *axes ? "/" : "", axes);
}

/* A name rounds real values. Where that makes two alike, their full digits follow it. */
static const char *with_digits(const char *name, const json_t *state) {
    GB_EACH_ITEM (axis, json_object_get(state, "axis_values")) {
        gb_short_text number = gb_format_short("%.17g", gb_member_number(axis, "value"));
        const char *text = gb_member_text(axis, "value");
        if (!gb_has_word(axis, "type", "int64") && !gb_has_word(axis, "type", "string"))
            name = gb_intern("%s (%s=%s)", name, gb_member_text(axis, "name"),
                             *text ? text : number.text);
    }
    return name;
}

/* The names that states with different axis values share. */
static json_t *find_shared_names(const json_t *benchmark) {
    json_auto_t *firsts = json_object();
    json_t *shared = json_object();
    GB_EACH_ITEM (state, json_object_get(benchmark, "states")) {
        const char *name = name_of(benchmark, state);
        if (!json_object_get(firsts, name))
            json_object_set(firsts, name, state);
        else if (!gb_members_equal(state, json_object_get(firsts, name), "axis_values"))
            json_object_set(shared, name, json_true());
    }
    return shared;
}

static gb_result result_of(const json_t *state, bool is_timed) {
    if (!is_skipped(state))
        return is_timed ? GB_RESULT_OK : GB_RESULT_CRASHED;
    /* It catches a benchmark's exception, and calls that a skip. */
    return g_str_has_prefix(gb_member_text(state, "skip_reason"), "Unexpected error")
               ? GB_RESULT_CRASHED
               : GB_RESULT_UNSUPPORTED;
}

static gb_reading read_state(const json_t *document, const json_t *benchmark, const json_t *state) {
    const json_t *arguments = json_object_get(json_object_get(document, "meta"), "argv");
    const char *program = json_string_value(json_array_get(arguments, 0));
    clock_kind clock = clock_of(state);
    const json_t *time = item_of(state, clock, clocks[clock].time);
    double seconds = value_of(time);
    return (gb_reading){
        .name = name_of(benchmark, state),
        .command = program ? gb_intern_owned(GB_SHELL_WORDS(program, "--benchmark",
                                                            gb_member_text(benchmark, "name")))
                           : NULL,
        .tool = "nvbench",
        .variant = clocks[clock].variant,
        .executable = program ? program : "",
        .device = device_of(document, state),
        .result = result_of(state, time),
        .message = is_skipped(state) ? gb_member_text(state, "skip_reason") : "it has no mean time",
        .nanoseconds = seconds * 1e9,
        .bytes = value_of(item_of(state, clock, "bw/global/bytes_per_second")) * seconds,
        .items = value_of(item_of(state, clock, "bw/item_rate")) * seconds};
}

/* States of one benchmark with equal axis values are repetitions. No others may share a name. */
static gb_status claim_name(json_t *owners, const char *name, json_t *benchmark, json_t *state) {
    if (!json_object_get(owners, name))
        json_object_set_new(owners, name, json_pack("[OO]", benchmark, state));
    const json_t *owner = json_object_get(owners, name);
    if (json_array_get(owner, 0) == benchmark &&
        gb_members_equal(json_array_get(owner, 1), state, "axis_values"))
        return GB_OK;
    return gb_fail(GB_BAD_INPUT, "two benchmarks are called %s; give each a name of its own", name);
}

static bool names_a_device(const json_t *state) {
    const json_t *device = json_object_get(state, "device");
    return device && !json_is_null(device) && json_number_value(device) >= 0;
}

static gb_status read_benchmark(const json_t *document, json_t *benchmark, json_t *owners,
                                GArray *readings) {
    const json_t *states = json_object_get(benchmark, "states");
    if (json_is_object(states))
        return gb_fail(
            GB_BAD_INPUT,
            "this is nvbench's layout from before 1.0; write it again with a newer nvbench");
    if (!*gb_member_text(benchmark, "name"))
        return gb_fail(GB_BAD_INPUT, "a benchmark has no name");
    json_auto_t *shared = find_shared_names(benchmark);
    GB_EACH_ITEM (state, states) {
        gb_reading reading = read_state(document, benchmark, state);
        if (json_object_get(shared, reading.name))
            reading.name = with_digits(reading.name, state);
        gb_append(readings, &reading);
        if (reading.device.is_cpu && clock_of(state) != CPU_ONLY && names_a_device(state))
            return gb_fail(GB_BAD_INPUT, "%s ran on a device that \"devices\" does not list",
                           reading.name);
        if (claim_name(owners, reading.name, benchmark, state))
            return gb_failure();
    }
    return GB_OK;
}

gb_status gb_read_nvbench(const json_t *document, GArray *readings) {
    json_auto_t *owners = json_object();
    GB_EACH_ITEM (benchmark, json_object_get(document, "benchmarks"))
        if (read_benchmark(document, benchmark, owners, readings))
            return gb_failure();
    return GB_OK;
}
