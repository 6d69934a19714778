/* A file's values. The quantizers are defined on f32, so wider ones are rounded first, which must
 * change them by far less than quantizing does. */
#include <math.h>

#include "algorithms/quantize/quantize.h"
#include "base/text.h"
#include "io/file_params.h"
#include "io/read.h"

enum { FINEST_SHARE = 1024 }; /* of the values' range */

static gb_status round_values(const gb_array *wide, const char *path, gb_input *rounded,
                              char note[GB_NOTE_SIZE]) {
    if (gb_input_new(gb_vector(GB_F32, wide->rows), rounded))
        return gb_failure();
    const double *values = wide->data;
    float *singles = rounded->array.data;
    double low = INFINITY, high = -INFINITY, change = 0;
#pragma omp parallel for reduction(min : low) reduction(max : high, change)
    for (int64_t i = 0; i < wide->rows; i++) {
        singles[i] = (float)values[i];
        double error = fabs(singles[i] - values[i]);
        low = values[i] < low ? values[i] : low;
        high = values[i] > high ? values[i] : high;
        change = error > change ? error : change;
    }
    if (isinf(change))
        return gb_fail(
            GB_BAD_INPUT,
            "%s: values reach %.3g, which is too large for the quantizers' f32; scale them", path,
            fmax(high, -low));
    if (change > (low < high ? high - low : fabs(high)) / FINEST_SHARE)
        return gb_fail(GB_BAD_INPUT,
                       "%s: the quantizers take f32, which would move values by %.2g where they "
                       "span only %.2g; shift or scale them, or set type=f32 to round them",
                       path, change, high - low);
    if (change > 0)
        gb_append_text(note, GB_NOTE_SIZE, "; rounded to f32, by at most %.2g", change);
    return GB_OK;
}

gb_status quantize_read_values(gb_case *problem, const char *path, char note[GB_NOTE_SIZE]) {
    gb_read_request request = gb_file_request(&problem->params, path);
    request.finite_only = request.as_vector = true;
    request.keeps_whole_exact = false;
    gb_file_values own = gb_peek_values(&request);
    if (own == GB_F32_VALUES || own == GB_SMALL_INTEGERS)
        request.type = GB_F32;
    gb_input file;
    if (gb_input_read(&request, &file, note))
        return gb_failure();
    gb_set_int(&problem->params, "n", file.array.rows);
    if (request.type == GB_F32) {
        problem->inputs[0] = file;
        return GB_OK;
    }
    gb_status status = round_values(&file.array, path, &problem->inputs[0], note);
    gb_input_free(&file);
    return status;
}
