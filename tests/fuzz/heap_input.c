/* Stands in for src/io/input.c. AddressSanitizer sees no overrun within a mapping, so these
 * inputs lie on the heap, with no room to spare. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/input.h"

enum { MOST_BYTES = 1 << 20 };

gb_status gb_input_resize(gb_input *input, int64_t rows) {
    gb_array *array = &input->array;
    if (rows < 1 || array->cols < 1)
        return gb_fail(GB_BAD_INPUT, "the input is empty");
    if ((double)rows * (double)array->cols * (double)gb_type_size(array->type) > MOST_BYTES)
        return gb_fail(GB_UNSUPPORTED, "the input is too large to fuzz");
    array->rows = rows;
    size_t size = gb_array_bytes(array);
    char *data = realloc(input->mapping, size);
    if (!data)
        abort();
    if (size > input->mapped_bytes)
        memset(data + input->mapped_bytes, 0, size - input->mapped_bytes);
    array->data = input->mapping = data;
    input->mapped_bytes = size;
    return GB_OK;
}

gb_status gb_input_new(gb_array shape, gb_input *input) {
    *input = (gb_input){.array = gb_matrix(shape.type, 0, shape.cols)};
    input->array.is_vector = shape.is_vector;
    return gb_input_resize(input, shape.rows);
}

gb_status gb_input_reserve(gb_input *input, int64_t rows) {
    return rows <= input->array.rows ? GB_OK : gb_input_resize(input, rows);
}

void gb_input_free(gb_input *input) {
    if (input->is_users_file) {
        munmap(input->mapping, input->mapped_bytes);
        close(input->descriptor);
    } else {
        free(input->mapping);
    }
    *input = (gb_input){0};
}
