#include "io/value.h"

#include <math.h>

bool gb_offers_types(const gb_read_request *request) {
    return !request->as_vector;
}

const char *gb_value_fault(const gb_read_request *request, double value, gb_fit fit) {
    if (request->type == GB_I32) {
        if (value != floor(value))
            return "which is not a whole number, as i32 needs; try type=f64";
        return value < INT32_MIN || value > INT32_MAX ? "which is too large for i32; try type=f64"
                                                      : NULL;
    }
    if (fit == GB_OVERFLOWS && request->type == GB_F64)
        return "which is too large for f64";
    if (fit == GB_OVERFLOWS)
        return gb_offers_types(request) ? "which is too large for f32; try type=f64"
                                        : "which is too large for f32";
    if (fit == GB_LOSES_UNITS && request->keeps_whole_exact && request->type == GB_F64)
        return "a whole number that no type holds exactly; set type=f64 to round it, or leave the "
               "column out with ignore";
    if (isfinite(value) || !request->finite_only || (isnan(value) && request->skips_missing))
        return NULL;
    return isnan(value) ? "and only finite values can be used; missing=skip leaves such rows out"
                        : "and only finite values can be used";
}

void gb_value_store(const gb_array *array, int64_t index, double value) {
    if (array->type == GB_F32)
        ((float *)array->data)[index] = (float)value;
    else if (array->type == GB_F64)
        ((double *)array->data)[index] = value;
    else
        ((int32_t *)array->data)[index] = (int32_t)value;
}
