#include "measure/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"

static gb_status fail_to_map(size_t bytes) {
    return gb_fail(GB_UNSUPPORTED, "cannot map %s of input: %s", gb_bytes_text((double)bytes).text,
                   strerror(errno));
}

static gb_status show_inputs(const gb_input *inputs, const gb_input *others) {
    for (int i = 0; i < GB_MAX_INPUTS; i++)
        if (inputs[i].mapping &&
            mmap(inputs[i].mapping, inputs[i].mapped_bytes, PROT_READ, MAP_PRIVATE | MAP_FIXED,
                 others[i].descriptor, 0) == MAP_FAILED)
            return fail_to_map(inputs[i].mapped_bytes);
    return GB_OK;
}

gb_status gb_show_case(const gb_case *problem, const gb_case *other) {
    return show_inputs(problem->inputs, other->inputs)
               ? gb_failure()
               : show_inputs(problem->derived, other->derived);
}

enum { HUGE_PAGE = 2 << 20 };

static size_t room_of(const gb_input *input) {
    return gb_round_up((int64_t)input->mapped_bytes, HUGE_PAGE) + 2 * (size_t)HUGE_PAGE;
}

/* On a huge page's boundary, as the kernel would place a large mapping, with one to either side. */
static gb_status reserve(gb_input *inputs) {
    for (gb_input *input = inputs; input < inputs + GB_MAX_INPUTS; input++) {
        if (!input->mapping)
            continue;
        size_t offset = (uintptr_t)input->array.data - (uintptr_t)input->mapping;
        char *room = mmap(NULL, room_of(input) + HUGE_PAGE, PROT_READ,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (room == MAP_FAILED)
            return fail_to_map(input->mapped_bytes);
        size_t skipped = -(uintptr_t)room % HUGE_PAGE;
        munmap(room, skipped);
        munmap(room + skipped + room_of(input), HUGE_PAGE - skipped);
        input->mapping = room + skipped + HUGE_PAGE;
        input->array.data = (char *)input->mapping + offset;
    }
    return GB_OK;
}

gb_status gb_map_case(gb_case *problem) {
    return reserve(problem->inputs) || reserve(problem->derived) ? gb_failure()
                                                                 : gb_show_case(problem, problem);
}

static void unmap(const gb_input *inputs) {
    for (const gb_input *input = inputs; input < inputs + GB_MAX_INPUTS; input++)
        if (input->mapping)
            munmap((char *)input->mapping - HUGE_PAGE, room_of(input));
}

void gb_unmap_case(const gb_case *problem) {
    unmap(problem->inputs);
    unmap(problem->derived);
}

static gb_status share(const gb_input *input, gb_input *view) {
    if (!input->mapping)
        return GB_OK;
    int descriptor = fcntl(input->descriptor, F_DUPFD_CLOEXEC, 0);
    char *mapping = mmap(NULL, input->mapped_bytes, PROT_READ, MAP_SHARED, descriptor, 0);
    if (mapping == MAP_FAILED) {
        gb_status status = fail_to_map(input->mapped_bytes);
        close(descriptor);
        return status;
    }
    *view = *input;
    view->descriptor = descriptor;
    view->mapping = mapping;
    view->array.data = mapping + ((char *)input->array.data - (char *)input->mapping);
    return GB_OK;
}

gb_status gb_share_inputs(const gb_case *problem, gb_case *view) {
    for (int i = 0; i < GB_MAX_INPUTS; i++)
        if (share(&problem->inputs[i], &view->inputs[i]) ||
            share(&problem->derived[i], &view->derived[i]))
            return gb_failure();
    return GB_OK;
}

void gb_free_inputs(gb_case *problem) {
    for (int i = 0; i < GB_MAX_INPUTS; i++) {
        gb_input_free(&problem->inputs[i]);
        gb_input_free(&problem->derived[i]);
    }
}

gb_status gb_swap_input_bytes(char *place, char *other, size_t bytes) {
    size_t before = (uintptr_t)place % (size_t)sysconf(_SC_PAGESIZE);
    if (mprotect(place - before, before + bytes, PROT_READ | PROT_WRITE))
        return fail_to_map(bytes);
    for (size_t i = 0; i < bytes; i++) {
        char kept = place[i];
        place[i] = other[i];
        other[i] = kept;
    }
    return mprotect(place - before, before + bytes, PROT_READ) ? fail_to_map(bytes) : GB_OK;
}

gb_status gb_swap_element(const gb_array *input, int64_t index, uint64_t *other) {
    int64_t row = index / input->cols, col = index % input->cols;
    size_t size = gb_type_size(input->type);
    char *place = (char *)input->data + (row * input->row_stride + col * input->col_stride) * size;
    return gb_swap_input_bytes(place, (char *)other, size);
}

void gb_sample_range(const gb_array *input, double *least, double *most) {
    enum { SAMPLES = 4096 };
    int64_t count = input->rows * input->cols;
    *least = INFINITY;
    *most = -INFINITY;
    for (int64_t i = 0; i < count; i += count / SAMPLES | 1) {
        double value = gb_array_at(input, i / input->cols, i % input->cols);
        *least = isfinite(value) ? fmin(*least, value) : *least;
        *most = isfinite(value) ? fmax(*most, value) : *most;
    }
}

double gb_within_type(gb_type type, double value) {
    bool is_unsigned = type == GB_U8 || type == GB_U16 || type == GB_U32 || type == GB_U64;
    double most = type == GB_F64   ? DBL_MAX
                  : type == GB_F16 ? 65504
                  : gb_type_precision(type)
                      ? 0x1p127
                      : ldexp(1, 8 * (int)gb_type_size(type) - !is_unsigned) * (1 - 0x1p-53);
    return fmax(is_unsigned ? 0 : -most, fmin(value, most));
}
