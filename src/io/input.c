#include "io/input.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/host.h"

gb_status gb_input_new(gb_array shape, gb_input *input) {
    *input = (gb_input){.array = gb_matrix(shape.type, 0, shape.cols),
                        .descriptor = memfd_create("gpubench-input", MFD_CLOEXEC)};
    input->array.is_vector = shape.is_vector;
    if (input->descriptor < 0)
        gb_fail(GB_FAILED, "cannot allocate the input: %s", strerror(errno));
    else if (gb_input_resize(input, shape.rows))
        close(input->descriptor);
    else
        return GB_OK;
    *input = (gb_input){0};
    return gb_failure();
}

gb_status gb_input_resize(gb_input *input, int64_t rows) {
    gb_array resized = input->array;
    resized.rows = rows;
    g_autofree char *what = g_strdup_printf("an input of %" PRId64 " x %" PRId64 " %s", rows,
                                            resized.cols, gb_type_name(resized.type));
    if (rows < 1 || resized.cols < 1)
        return gb_fail(GB_BAD_INPUT, "%s is empty", what);
    /* In floating point, where the product cannot wrap around. */
    if (gb_require_host_memory(what, (double)rows * (double)resized.cols *
                                         (double)gb_type_size(resized.type)))
        return gb_failure();
    size_t size = gb_array_bytes(&resized);
    resized.data = ftruncate(input->descriptor, (off_t)size) ? MAP_FAILED
                   : input->mapping
                       ? mremap(input->mapping, input->mapped_bytes, size, MREMAP_MAYMOVE)
                       : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, input->descriptor, 0);
    if (resized.data == MAP_FAILED)
        return gb_fail(GB_FAILED, "cannot allocate %zu bytes for the input: %s", size,
                       strerror(errno));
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
