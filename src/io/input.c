#include <gpubench/input.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/host.h"
#include "io/input.h"

static gb_status require_room(const gb_array *shape) {
    char what[80];
    snprintf(what, sizeof what, "an input of %" PRId64 " x %" PRId64 " %s", shape->rows,
             shape->cols, gb_type_name(shape->type));
    if (shape->rows < 1 || shape->cols < 1)
        return gb_fail(GB_BAD_INPUT, "%s is empty", what);
    /* In floating point, where the product cannot wrap around. */
    return gb_require_host_memory(what, (double)shape->rows * (double)shape->cols *
                                            (double)gb_type_size(shape->type));
}

static gb_status fail_to_allocate(size_t size) {
    return gb_fail(GB_FAILED, "cannot allocate %zu bytes for the input: %s", size, strerror(errno));
}

gb_status gb_input_new(gb_array shape, gb_input *input) {
    *input = (gb_input){0};
    if (require_room(&shape))
        return gb_failure();
    size_t size = gb_array_bytes(&shape);
    int descriptor = memfd_create("gpubench-input", MFD_CLOEXEC);
    void *mapping = MAP_FAILED;
    if (descriptor >= 0 && ftruncate(descriptor, (off_t)size) == 0)
        mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (mapping == MAP_FAILED) {
        gb_status status = fail_to_allocate(size);
        if (descriptor >= 0)
            close(descriptor);
        return status;
    }
    *input = (gb_input){.array = gb_matrix(shape.type, shape.rows, shape.cols),
                        .descriptor = descriptor,
                        .mapping = mapping,
                        .mapped_bytes = size};
    input->array.is_vector = shape.is_vector;
    input->array.data = mapping;
    return GB_OK;
}

gb_status gb_input_resize(gb_input *input, int64_t rows) {
    gb_array resized = input->array;
    resized.rows = rows;
    if (require_room(&resized))
        return gb_failure();
    size_t size = gb_array_bytes(&resized);
    if (ftruncate(input->descriptor, (off_t)size))
        return fail_to_allocate(size);
    resized.data = mremap(input->mapping, input->mapped_bytes, size, MREMAP_MAYMOVE);
    if (resized.data == MAP_FAILED)
        return fail_to_allocate(size);
    input->array = resized;
    input->mapping = resized.data;
    input->mapped_bytes = size;
    return GB_OK;
}

gb_status gb_input_reserve(gb_input *input, int64_t rows) {
    if (rows <= input->array.rows)
        return GB_OK;
    /* Growing copies nothing, so the steps can be small enough not to refuse what would fit. */
    return gb_input_resize(input, rows + rows / 16 + (1 << 16) / input->array.cols);
}

void gb_input_free(gb_input *input) {
    if (input->mapping) {
        munmap(input->mapping, input->mapped_bytes);
        close(input->descriptor);
    }
    *input = (gb_input){0};
}
