#include "plan/plan.h"

#include <jansson.h>

static void add_value(json_t *object, const gb_param *param, const gb_values *values) {
    const char *name = param->name;
    json_t *value = param->kind == GB_INT || param->kind == GB_BYTES
                        ? json_integer(gb_int(values, name))
                    : param->kind == GB_REAL ? json_real(gb_real(values, name))
                                             : json_string(gb_text(values, name));
    json_object_set_new(object, name, value ? value : json_string("(not UTF-8)"));
}

static const char *json_text(json_t *object) {
    const char *text = gb_intern_owned(json_dumps(object, JSON_COMPACT));
    json_decref(object);
    return text;
}

char *gb_parameters_json(const gb_planned_case *planned, const gb_values *values) {
    json_t *object = json_object();
    gb_values presets = gb_preset_values(planned->algorithm->params);
    for (const gb_param *param = planned->algorithm->params; param->name; param++)
        if (gb_param_applies(param, planned->input) &&
            !(param->is_optional && gb_is(values, param->name, gb_text(&presets, param->name))))
            add_value(object, param, values);
    return g_strdup(json_text(object));
}

/* A kernel's define with several values. Its first is no default that could go without saying. */
static bool is_listed(const gb_param *param) {
    return param->always_named && param->tuning;
}

const char *gb_settings_json(const gb_planned_variant *planned) {
    json_t *object = json_object();
    gb_values presets = gb_preset_values(planned->variant->settings);
    for (const gb_param *param = planned->variant->settings; param && param->name; param++)
        if (!gb_is(&planned->settings, param->name, gb_text(&presets, param->name)) ||
            (is_listed(param) && planned->settings.items[param - planned->variant->settings].given))
            add_value(object, param, &planned->settings);
    return json_text(object);
}

static gb_status assign(gb_values *values, const gb_param *param, const json_t *value) {
    g_autofree char *text = json_is_string(value) ? g_strdup(json_string_value(value))
                                                  : json_dumps(value, JSON_ENCODE_ANY);
    gb_values assigned = *values;
    gb_status status = gb_assign(&assigned, param, text);
    /* A value that was left at its preset must not now count as given. */
    if (!status && (is_listed(param) || !gb_same_values(values, &assigned)))
        *values = assigned;
    return status;
}

gb_status gb_read_stored_values(const gb_param *table, const char *json, bool has_file,
                                gb_values *values) {
    *values = gb_preset_values(table);
    json_t *object = json_loads(json, 0, NULL), *value = NULL;
    const char *name = NULL;
    gb_status status = GB_OK;
    json_object_foreach(object, name, value) {
        const gb_param *param = gb_param_named(table, name);
        if (!param)
            status = gb_fail(GB_UNSUPPORTED, "this gpubench has no parameter or setting %s", name);
        else if (!(has_file && param->scope == GB_FROM_INPUT) && assign(values, param, value))
            status = gb_fail(GB_UNSUPPORTED, "%s", gb_error_message());
    }
    json_decref(object);
    return status;
}

gb_values gb_settings_with(const gb_planned_variant *planned, const gb_values *tuned) {
    gb_values settings = planned->settings, presets = gb_preset_values(planned->variant->settings);
    for (int i = 0; tuned && i < presets.count; i++)
        if (strcmp(tuned->items[i].text, presets.items[i].text) != 0)
            settings.items[i] = tuned->items[i];
    return settings;
}

const char *gb_tuned_json(const gb_variant *variant, const gb_values *tuned) {
    gb_values presets = gb_preset_values(variant->settings);
    if (!tuned || gb_same_values(tuned, &presets))
        return NULL;
    return gb_settings_json(&(gb_planned_variant){.variant = variant, .settings = *tuned});
}

bool gb_shapes_launch(const gb_variant *variant, int place, const gb_used_settings *used) {
    bool names_any = false;
    for (int i = 0; i < GB_MAX_VALUES; i++)
        names_any |= used->is_named[i];
    return variant->settings[place].tuning && (used->is_named[place] || !names_any);
}

/* A choice of numbers reads the same whether or not the variant named it. */
static json_t *number_or_text(const char *text) {
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    return value ? value : json_string(text);
}

const char *gb_launch_shape_json(const gb_variant *variant, const gb_values *settings,
                                 const gb_used_settings *used) {
    json_auto_t *shape = json_object();
    for (int i = 0; i < settings->count; i++)
        if (gb_shapes_launch(variant, i, used))
            json_object_set_new(shape, settings->items[i].name,
                                used->is_named[i] ? json_integer(used->values[i])
                                                  : number_or_text(settings->items[i].text));
    return json_object_size(shape) ? json_text(json_incref(shape)) : NULL;
}
