#include "io/input.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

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

void gb_describe_gaps(int64_t rows, char note[GB_NOTE_SIZE]) {
    gb_append_text(note, GB_NOTE_SIZE, "; left out %" PRId64 " row%s with gaps", rows,
                   rows == 1 ? "" : "s");
}

gb_status gb_fail_all_gaps(const char *path) {
    return gb_fail(GB_BAD_INPUT,
                   "%s: every row has a gap; leave the emptiest columns out with ignore", path);
}

static bool has_nan(const gb_array *array, int64_t row) {
    for (int64_t col = 0; col < array->cols; col++)
        if (isnan(gb_array_at(array, row, col)))
            return true;
    return false;
}

gb_status gb_drop_rows_with_nan(const char *path, gb_input *input, char note[GB_NOTE_SIZE]) {
    gb_array all = input->array, shape = all;
    for (int64_t row = 0; row < all.rows; row++)
        shape.rows -= has_nan(&all, row);
    gb_describe_gaps(all.rows - shape.rows, note);
    if (shape.rows == all.rows)
        return GB_OK;
    if (shape.rows == 0)
        return gb_fail_all_gaps(path);
    gb_input whole;
    if (gb_input_new(shape, &whole))
        return gb_failure();
    for (int64_t first = 0, kept = 0, end = 0; first < all.rows; first = ++end) {
        while (end < all.rows && !has_nan(&all, end))
            end++;
        gb_array run = gb_array_rows(&all, first, end - first);
        gb_array_pack(&run, gb_array_rows(&whole.array, kept, run.rows).data);
        kept += run.rows;
    }
    gb_input_free(input);
    *input = whole;
    return GB_OK;
}
