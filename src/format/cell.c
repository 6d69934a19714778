#include "format/format.h"

#include <float.h>
#include <inttypes.h>

static json_t *text_json(const char *text, bool nested) {
    g_autofree char *valid = gb_valid_utf8(text);
    json_t *value = nested ? json_loads(valid, 0, NULL) : NULL;
    return value ? value : json_string(valid);
}

json_t *gb_cell_json(const gb_cell *cell) {
    switch (cell->kind) {
    case GB_CELL_NULL:
        return json_null();
    case GB_CELL_TEXT:
    case GB_CELL_JSON:
        return text_json(cell->text, cell->kind == GB_CELL_JSON);
    case GB_CELL_BOOLEAN:
        return json_boolean(cell->integer);
    case GB_CELL_REAL:
        return isfinite(cell->real) ? json_real(cell->real) : json_null();
    case GB_CELL_DURATION:
        return cell->real == floor(cell->real) ? json_integer((json_int_t)cell->real)
                                               : json_real(cell->real);
    default:
        return json_integer(cell->integer);
    }
}

static char *exact_real(double value) {
    for (int digits = DBL_DIG;; digits++) {
        gb_short_text text = gb_format_short("%.*g", digits, value);
        if (digits == DBL_DECIMAL_DIG || strtod(text.text, NULL) == value)
            return g_strdup(text.text);
    }
}

char *gb_cell_exact(const gb_cell *cell) {
    switch (cell->kind) {
    case GB_CELL_NULL:
        return g_strdup("");
    case GB_CELL_TEXT:
    case GB_CELL_JSON:
        return g_strdup(cell->text);
    case GB_CELL_BOOLEAN:
        return g_strdup(cell->integer ? "true" : "false");
    case GB_CELL_REAL:
    case GB_CELL_DURATION:
        return isfinite(cell->real) ? exact_real(cell->real) : g_strdup("");
    default:
        return g_strdup_printf("%" PRId64, cell->integer);
    }
}

char *gb_json_text(const json_t *value) {
    return json_is_string(value)
               ? g_strdup(json_string_value(value))
               : json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(9));
}

static char *readable_real(double value, int digits) {
    if (isinf(value))
        return g_strdup_printf("%s∞", value < 0 ? "-" : "");
    /* With three digits, 2950 reads better than 2.95e+03. */
    if (fabs(value) >= pow(10, digits) - 0.5 && fabs(value) < 1e6)
        return g_strdup_printf("%.0f", value);
    return g_strdup_printf("%.*g", digits, value);
}

static char *readable_pairs(const char *json, int digits) {
    json_auto_t *object = text_json(json, true);
    GString *pairs = g_string_new(json_is_object(object) ? "" : json);
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const json_t *value = json_object_iter_value(at);
        g_autofree char *text = digits && json_is_real(value)
                                    ? readable_real(json_real_value(value), digits)
                                    : gb_json_text(value);
        g_string_append_printf(pairs, "%s%s=%s", pairs->len ? " " : "", json_object_iter_key(at),
                               text);
    }
    return g_string_free(pairs, false);
}

char *gb_cell_readable(const gb_cell *cell) {
    switch (cell->kind) {
    case GB_CELL_JSON:
        return readable_pairs(cell->text, cell->digits);
    case GB_CELL_BOOLEAN:
        return g_strdup(cell->integer ? "yes" : "no");
    case GB_CELL_REAL:
        return readable_real(cell->real, cell->digits);
    case GB_CELL_DURATION:
        return g_strdup(gb_duration_text(cell->real).text);
    case GB_CELL_BYTES:
        return g_strdup(gb_bytes_text((double)cell->integer).text);
    default:
        return gb_cell_exact(cell);
    }
}

const char *gb_member_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double gb_member_number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}
