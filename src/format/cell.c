#include "format/cell.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "format/escape.h"

gb_cell gb_null_cell(void) {
    return (gb_cell){.kind = GB_CELL_NULL};
}

gb_cell gb_text_cell(const char *text) {
    return text && *text ? (gb_cell){.kind = GB_CELL_TEXT, .text = text} : gb_null_cell();
}

gb_cell gb_json_cell(const char *json) {
    return json && *json ? (gb_cell){.kind = GB_CELL_JSON, .text = json} : gb_null_cell();
}

gb_cell gb_boolean_cell(bool value) {
    return (gb_cell){.kind = GB_CELL_BOOLEAN, .integer = value};
}

gb_cell gb_integer_cell(int64_t value) {
    return (gb_cell){.kind = GB_CELL_INTEGER, .integer = value};
}

gb_cell gb_real_cell(double value, int digits) {
    return isnan(value) ? gb_null_cell()
                        : (gb_cell){.kind = GB_CELL_REAL, .real = value, .digits = digits};
}

gb_cell gb_duration_cell(int64_t nanoseconds) {
    return gb_real_duration_cell((double)nanoseconds);
}

gb_cell gb_real_duration_cell(double nanoseconds) {
    return nanoseconds >= 0 && nanoseconds < (double)INT64_MAX
               ? (gb_cell){.kind = GB_CELL_DURATION, .real = nanoseconds}
               : gb_null_cell();
}

gb_cell gb_bytes_cell(int64_t bytes) {
    return bytes < 0 ? gb_null_cell() : (gb_cell){.kind = GB_CELL_BYTES, .integer = bytes};
}

bool gb_cell_is_number(const gb_cell *cell) {
    return cell->kind == GB_CELL_INTEGER || cell->kind == GB_CELL_REAL ||
           cell->kind == GB_CELL_DURATION || cell->kind == GB_CELL_BYTES;
}

static json_t *text_json(const char *text, bool nested) {
    char *valid = gb_valid_utf8(text);
    json_t *value = nested ? json_loads(valid, 0, NULL) : NULL;
    if (!value)
        value = json_string(valid);
    free(valid);
    return value;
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
        char *text = g_strdup_printf("%.*g", digits, value);
        if (digits == DBL_DECIMAL_DIG || strtod(text, NULL) == value)
            return text;
        free(text);
    }
}

char *gb_cell_exact(const gb_cell *cell) {
    switch (cell->kind) {
    case GB_CELL_NULL:
        return g_strdup_printf("%s", "");
    case GB_CELL_TEXT:
    case GB_CELL_JSON:
        return g_strdup_printf("%s", cell->text);
    case GB_CELL_BOOLEAN:
        return g_strdup_printf("%s", cell->integer ? "true" : "false");
    case GB_CELL_REAL:
    case GB_CELL_DURATION:
        return isfinite(cell->real) ? exact_real(cell->real) : g_strdup_printf("%s", "");
    default:
        return g_strdup_printf("%" PRId64, cell->integer);
    }
}

char *gb_json_text(const json_t *value) {
    return json_is_string(value)
               ? g_strdup_printf("%s", json_string_value(value))
               : json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(9));
}

static char *readable_pairs(const char *json) {
    json_t *object = text_json(json, true);
    char *pairs = g_strdup_printf("%s", json_is_object(object) ? "" : json);
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        char *value = gb_json_text(json_object_iter_value(at));
        char *longer =
            g_strdup_printf("%s%s%s=%s", pairs, *pairs ? " " : "", json_object_iter_key(at), value);
        free(value);
        free(pairs);
        pairs = longer;
    }
    json_decref(object);
    return pairs;
}

static char *readable_real(double value, int digits) {
    if (isinf(value))
        return g_strdup_printf("%s∞", value < 0 ? "-" : "");
    /* With three digits, 2950 reads better than 2.95e+03. */
    if (fabs(value) >= pow(10, digits) - 0.5 && fabs(value) < 1e6)
        return g_strdup_printf("%.0f", value);
    return g_strdup_printf("%.*g", digits, value);
}

char *gb_cell_readable(const gb_cell *cell) {
    switch (cell->kind) {
    case GB_CELL_JSON:
        return readable_pairs(cell->text);
    case GB_CELL_BOOLEAN:
        return g_strdup_printf("%s", cell->integer ? "yes" : "no");
    case GB_CELL_REAL:
        return readable_real(cell->real, cell->digits);
    case GB_CELL_DURATION:
        return g_strdup_printf("%s", gb_duration_text(cell->real).text);
    case GB_CELL_BYTES:
        return g_strdup_printf("%s", gb_bytes_text((double)cell->integer).text);
    default:
        return gb_cell_exact(cell);
    }
}
