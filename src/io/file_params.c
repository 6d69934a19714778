#include "io/file_params.h"

#include <string.h>

#include "base/params.h"
#include "base/text.h"
#include "io/read.h"

gb_read_request gb_file_request(const gb_values *values, const char *path) {
    return (gb_read_request){.path = path,
                             .type = gb_is(values, "type", "f32")   ? GB_F32
                                     : gb_is(values, "type", "i32") ? GB_I32
                                                                    : GB_F64,
                             .keeps_whole_exact = !values->items[gb_place_of(values, "type")].given,
                             .ignore = gb_text(values, "ignore"),
                             .header = gb_is(values, "header", "yes")  ? GB_HEADER_YES
                                       : gb_is(values, "header", "no") ? GB_HEADER_NO
                                                                       : GB_HEADER_AUTO,
                             .skips_missing = gb_is(values, "missing", "skip"),
                             .array = gb_text(values, "array")};
}

static const char *text_if_declared(const gb_param *table, const gb_values *values,
                                    const char *name) {
    return gb_param_named(table, name) ? gb_text(values, name) : NULL;
}

void gb_adopt_file_type(const gb_param *table, const char *path, gb_values *values) {
    static const char *const holders[][4] = {[GB_SMALL_INTEGERS] = {"i32", "f32", "f64"},
                                             [GB_F32_VALUES] = {"f32", "f64"},
                                             [GB_I32_VALUES] = {"i32", "f64"},
                                             [GB_WIDE_VALUES] = {"f64"}};
    for (int i = 0; i < values->count; i++) {
        if (table[i].scope != GB_FILE_TYPE || values->items[i].given)
            continue;
        gb_read_request request = {.path = path,
                                   .label = text_if_declared(table, values, "label"),
                                   .array = text_if_declared(table, values, "array")};
        const char *const *type = holders[gb_peek_values(&request)];
        while (*type && !strstr(table[i].choices, *type))
            type++;
        if (*type)
            gb_copy_text(values->items[i].text, sizeof values->items[i].text, *type);
    }
}
