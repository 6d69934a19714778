#include "reading.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "base/digest.h"

gb_read_request request_for(const char *path, const char *ignore) {
    return (gb_read_request){.path = path, .type = GB_F32, .ignore = ignore, .finite_only = true};
}

void expect_shareable(const gb_input *input) {
    char *mapping = mmap(NULL, input->mapped_bytes, PROT_READ, MAP_SHARED, input->descriptor, 0);
    assert_ptr_not_equal(mapping, MAP_FAILED);
    gb_array view = input->array;
    view.data = mapping + ((char *)input->array.data - (char *)input->mapping);
    assert_true(gb_digest_equal(gb_digest_array(&view), gb_digest_array(&input->array)));
    assert_true(fcntl(input->descriptor, F_GETFD) & FD_CLOEXEC);
    munmap(mapping, input->mapped_bytes);
}

const char *expect_values(gb_read_request request, int64_t rows, int64_t cols,
                          const double *values) {
    static char note[GB_NOTE_SIZE];
    gb_input input;
    assert_ok(gb_input_read(&request, &input, note));
    if (input.array.rows != rows || input.array.cols != cols)
        fail_msg("%s was read as %s", request.path, note);
    assert_int_equal(input.array.type, request.type);
    for (int64_t i = 0; i < rows * cols; i++) {
        double value = gb_array_at(&input.array, i / cols, i % cols);
        if (value != values[i])
            fail_msg("%s: value %d is %.17g, not %.17g", request.path, (int)i, value, values[i]);
    }
    assert_null(strchr(note, '\n'));
    expect_shareable(&input);
    gb_input_free(&input);
    return note;
}

void expect_refusal(gb_read_request request, const char *part) {
    char note[GB_NOTE_SIZE];
    gb_input input;
    gb_status status = gb_input_read(&request, &input, note);
    if (status == GB_OK)
        fail_msg("%s was read as %s, not refused with \"%s\"", request.path, note, part);
    assert_contains(gb_error_message(), part);
    assert_contains(gb_error_message(), request.path);
    assert_null(strchr(gb_error_message(), '\n'));
    assert_int_equal(status, GB_BAD_INPUT);
    assert_null(input.mapping);
}

uint32_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}
