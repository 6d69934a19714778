#include <math.h>
#include <string.h>

#include "fuzz.h"

static bool is_finite(const gb_array *array) {
    for (int64_t row = 0; row < array->rows; row++)
        for (int64_t col = 0; col < array->cols; col++)
            if (!isfinite(gb_array_at(array, row, col)))
                return false;
    return true;
}

static bool reads(gb_read_request request, gb_digest *digest) {
    gb_input input;
    char note[GB_NOTE_SIZE];
    if (gb_input_read(&request, &input, note))
        return false;
    fuzz_require(strstr(note, " column") && !strchr(note, '\n'), "a line gives the shape");
    fuzz_require(!request.finite_only || is_finite(&input.array), "values are finite");
    *digest = gb_digest_extend(*digest, gb_digest_array(&input.array).hex);
    gb_input_free(&input);
    return true;
}

gb_status fuzz_read_matrix(const char *path, gb_digest *digest) {
    bool was_read =
        reads((gb_read_request){path, GB_F32, .finite_only = true, .label = "last"}, digest);
    was_read |=
        reads((gb_read_request){path, GB_I32, .ignore = "first", .as_vector = true}, digest);
    was_read |=
        reads((gb_read_request){path, GB_F32, .finite_only = true, .as_vector = true}, digest);
    was_read |= reads(
        (gb_read_request){path, GB_F64, .finite_only = true, .label = "y", .skips_missing = true},
        digest);
    for (gb_header header = GB_HEADER_YES; header <= GB_HEADER_NO; header++)
        was_read |= reads((gb_read_request){path, GB_F64, .finite_only = true, .header = header,
                                            .skips_missing = true, .keeps_whole_exact = true},
                          digest);
    was_read |= reads((gb_read_request){.path = path, .type = GB_F64}, digest);
    return was_read ? GB_OK : gb_failure();
}
