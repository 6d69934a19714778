#include "results/records.h"

#include "base/files.h"
#include "base/status.h"
#include "format/format.h"

enum { SHORT_NAME_WIDTH = 14 };

const char *const gb_result_names[] = {[GB_RESULT_OK] = "ok",
                                       [GB_RESULT_WRONG] = "wrong",
                                       [GB_RESULT_BUILD_FAILED] = "build_failed",
                                       [GB_RESULT_CRASHED] = "crashed",
                                       [GB_RESULT_TIMEOUT] = "timeout",
                                       [GB_RESULT_UNSUPPORTED] = "unsupported",
                                       NULL};

const char *const gb_origin_names[] = {
    [GB_ORIGIN_MEASURED] = "measured", [GB_ORIGIN_PEER] = "peer", [GB_ORIGIN_TOOL] = "tool", NULL};

const char *const gb_timer_names[] = {[GB_TIMER_NONE] = "",       [GB_TIMER_RAW] = "raw",
                                      [GB_TIMER_HOST] = "host",   [GB_TIMER_OPENCL] = "opencl",
                                      [GB_TIMER_CUPTI] = "cupti", [GB_TIMER_EVENTS] = "events",
                                      [GB_TIMER_MIXED] = "mixed", NULL};

const char *const gb_isa_names[] = {
    [GB_ISA_PLAIN] = "plain", [GB_ISA_AVX2] = "avx2", [GB_ISA_AVX512] = "avx512", NULL};

const char *gb_result_name(gb_result result) {
    return gb_result_names[result];
}

bool gb_result_is_failure(gb_result result) {
    return result != GB_RESULT_OK && result != GB_RESULT_UNSUPPORTED;
}

int gb_exit_status_for(const size_t counts[GB_RESULTS]) {
    if (counts[GB_RESULT_WRONG])
        return GB_EXIT_WRONG;
    bool has_failed =
        counts[GB_RESULT_BUILD_FAILED] || counts[GB_RESULT_CRASHED] || counts[GB_RESULT_TIMEOUT];
    return has_failed || !counts[GB_RESULT_OK] ? GB_EXIT_FAILED : GB_EXIT_OK;
}

char **gb_plugins_of(const gb_measurement_record *measurement) {
    json_auto_t *list = json_loads(measurement->plugins, 0, NULL);
    char **paths = g_new0(char *, json_array_size(list) + 1);
    for (size_t i = 0, count = 0; i < json_array_size(list); i++) {
        const char *path = json_string_value(json_array_get(list, i));
        if (path && !gb_is_suite(path))
            paths[count++] = g_strdup(path);
    }
    return paths;
}

const char *gb_suite_of(const gb_measurement_record *measurement) {
    json_auto_t *list = json_loads(measurement->plugins, 0, NULL);
    const char *first = json_string_value(json_array_get(list, 0));
    return first && gb_is_suite(first) ? gb_intern("%s", gb_suite_in(first)) : NULL;
}

bool gb_are_timed_alike(const gb_measurement_record *a, const gb_measurement_record *b) {
    gb_timer first = a->clock.timer, second = b->clock.timer;
    return !first || !second || (first == second && first != GB_TIMER_MIXED);
}

static json_t *noted_for(json_t *noted, const gb_measurement_record *measurement) {
    g_autofree char *key = g_strjoin(" ", measurement->variant, measurement->problem.name, NULL);
    if (!json_object_get(noted, key))
        json_object_set_new_nocheck(noted, key, json_object());
    return json_object_get(noted, key);
}

void gb_note_settings(json_t *noted, const gb_measurement_record *measurement) {
    if (strchr(measurement->settings, ':'))
        json_object_update_new(noted_for(noted, measurement),
                               json_loads(measurement->settings, 0, NULL));
}

const char *gb_settings_with_defaults(json_t *noted, const gb_measurement_record *measurement) {
    json_t *named = noted_for(noted, measurement), *value;
    if (json_object_size(named) == 0)
        return measurement->settings;
    json_auto_t *settings = json_loads(measurement->settings, 0, NULL);
    json_auto_t *shape = json_loads(measurement->launch_shape, 0, NULL), *all = json_object();
    const char *key;
    json_object_foreach(named, key, value) {
        value = json_object_get(json_object_get(settings, key) ? settings : shape, key);
        json_object_set_new(all, key, value ? json_incref(value) : json_string("default"));
    }
    return gb_intern_owned(gb_json_text(all));
}

const char *gb_label_variant(const char *variant, const char *settings) {
    gb_cell cell = gb_json_cell(settings);
    g_autofree char *pairs = gb_cell_readable(&cell);
    return gb_join(variant, " ", pairs);
}

/* Keeps the first words that tell devices apart: "Intel(R) Xeon(R) Gold 6338 CPU @ 2.00GHz"
 * becomes "Xeon Gold 6338". */
const char *gb_label_device(const gb_device_info *device) {
    static char *const says_little[] = {"NVIDIA", "GeForce", "Intel", "AMD", "CPU", "Processor",
                                        "R",      "TM",      "with",  "",    NULL};
    /* OpenCL devices on the host differ by their platform, not by the processor. */
    g_autofree char *name =
        gb_valid_utf8(device->is_cpu && *device->platform ? device->platform : device->name);
    name[strcspn(name, "@")] = '\0';
    g_auto(GStrv) words =
        g_strsplit_set(g_str_equal(device->backend, "reference") ? "" : name, " ()", -1);
    const char *model = "";
    for (char **word = words; *word; word++) {
        if (gb_names_allow(says_little, *word))
            continue;
        if (*model && gb_text_width(model) + 1 + gb_text_width(*word) > SHORT_NAME_WIDTH)
            break;
        gb_shorten_text(*word, SHORT_NAME_WIDTH);
        model = gb_join(model, " ", *word);
    }
    return gb_join(device->id, " ", model);
}

static const char *or_none(const char *text) {
    return *text ? text : "none";
}

char **gb_differences(const gb_measurement_record *old, const gb_measurement_record *new,
                      gb_aspects aspects) {
    /* A result without times differs in no timer. */
    gb_timer timer = (gb_are_timed_alike(old, new) ? old : new)->clock.timer;
#define BOTH(member) .old = old->member, .new = new->member
    const struct {
        const char *what, *old, *new;
        gb_aspects aspect;
        bool is_digest; /* the values mean nothing to a reader */
    } facts[] = {
        {"backend", BOTH(device->backend), GB_ASPECT_MACHINE},
        {"hardware", BOTH(hardware), GB_ASPECT_MACHINE},
        {"host", BOTH(run->host), GB_ASPECT_MACHINE},
        {"version of gpubench", BOTH(run->version), GB_ASPECT_MACHINE},
        {"timer", gb_timer_names[old->clock.timer], gb_timer_names[timer],
         .aspect = GB_ASPECT_MACHINE},
        {"launch shape", BOTH(launch_shape), GB_ASPECT_SHAPE},
        {"kernel source", BOTH(kernel_digest), GB_ASPECT_KERNELS, .is_digest = true},
        {"kernel's specialisation", BOTH(kernel_options), GB_ASPECT_KERNELS},
        {"Python stack", BOTH(libraries), GB_ASPECT_KERNELS},
        {"platform", BOTH(device->platform), GB_ASPECT_SOFTWARE},
        {"driver", BOTH(device->driver), GB_ASPECT_SOFTWARE},
        {"compiler", BOTH(device->compiler), GB_ASPECT_SOFTWARE},
        {"build or setting of the driver's libraries", BOTH(device->stack_digest),
         GB_ASPECT_KERNELS, .is_digest = true},
        {"host compiler's options", BOTH(run->compiler_flags), GB_ASPECT_SOFTWARE},
        {"build of gpubench", BOTH(run->build_commit), GB_ASPECT_SOFTWARE},
        {"environment", BOTH(run->environment), GB_ASPECT_SOFTWARE},
        {"system", BOTH(run->system), GB_ASPECT_SOFTWARE},
    };
#undef BOTH
    char **phrases = g_new0(char *, G_N_ELEMENTS(facts) + 1), **next = phrases;
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        if (!(facts[i].aspect & aspects) || g_str_equal(facts[i].old, facts[i].new))
            continue;
        *next++ = facts[i].is_digest
                      ? g_strdup_printf("the %s changed", facts[i].what)
                      : g_strdup_printf("the %s was %.300s, and is %.300s", facts[i].what,
                                        or_none(facts[i].old), or_none(facts[i].new));
    }
    return phrases;
}

int gb_device_likeness(const gb_measurement_record *a, const gb_measurement_record *b) {
    if (!g_str_equal(a->device->backend, b->device->backend))
        return 0;
    return 1 + g_str_equal(a->device->id, b->device->id) +
           2 * g_str_equal(a->device->uuid, b->device->uuid) +
           4 * g_str_equal(a->device->platform, b->device->platform) +
           8 * g_str_equal(a->problem.input_digest, b->problem.input_digest) +
           16 * g_str_equal(a->hardware, b->hardware);
}
