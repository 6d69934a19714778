#include <gpubench/input.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/host.h"

gb_status gb_input_new(gb_array shape, gb_input *input) {
    *input = (gb_input){0};
    char what[80];
    snprintf(what, sizeof what, "an input of %" PRId64 " x %" PRId64 " %s", shape.rows, shape.cols,
             gb_type_name(shape.type));
    if (shape.rows < 1 || shape.cols < 1)
        return gb_fail(GB_BAD_INPUT, "%s is empty", what);
    /* In floating point, where the product cannot wrap around. */
    double bytes = (double)shape.rows * (double)shape.cols * (double)gb_type_size(shape.type);
    if (gb_require_host_memory(what, bytes))
        return gb_failure();

    size_t size = gb_array_bytes(&shape);
    int descriptor = memfd_create("gpubench-input", MFD_CLOEXEC);
    void *mapping = MAP_FAILED;
    if (descriptor >= 0 && ftruncate(descriptor, (off_t)size) == 0)
        mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (mapping == MAP_FAILED) {
        gb_fail(GB_FAILED, "cannot allocate %s: %s", what, strerror(errno));
        if (descriptor >= 0)
            close(descriptor);
        return GB_FAILED;
    }
    *input = (gb_input){.array = gb_matrix(shape.type, shape.rows, shape.cols),
                        .descriptor = descriptor,
                        .mapping = mapping,
                        .mapped_bytes = size};
    input->array.is_vector = shape.is_vector;
    input->array.data = mapping;
    return GB_OK;
}

void gb_input_free(gb_input *input) {
    if (input->mapping) {
        munmap(input->mapping, input->mapped_bytes);
        close(input->descriptor);
    }
    *input = (gb_input){0};
}
