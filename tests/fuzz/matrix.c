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

gb_status fuzz_read_matrix(const char *path, gb_digest *digest) {
    const gb_read_request requests[] = {
        {.path = path, .type = GB_F32, .finite_only = true, .label = "last"},
        {.path = path, .type = GB_I32, .as_vector = true, .ignore = "first"},
        {.path = path, .type = GB_F32, .finite_only = true, .as_vector = true},
        {.path = path, .type = GB_F64},
    };
    bool was_read = false;
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++) {
        gb_input input;
        char note[GB_NOTE_SIZE];
        if (gb_input_read(&requests[i], &input, note))
            continue;
        was_read = true;
        fuzz_require(strstr(note, " column") && !strchr(note, '\n'), "a line gives the shape");
        fuzz_require(!requests[i].finite_only || is_finite(&input.array), "values are finite");
        *digest = gb_digest_extend(*digest, gb_digest_array(&input.array).hex);
        gb_input_free(&input);
    }
    return was_read ? GB_OK : gb_failure();
}
