#include <gpubench/array.h>

#include <string.h>

#include "base/numbers.h"

static const struct {
    const char *name;
    size_t size;
} types[] = {
    [GB_F32] = {"f32", 4}, [GB_F64] = {"f64", 8}, [GB_I32] = {"i32", 4}, [GB_I64] = {"i64", 8},
    [GB_U8] = {"u8", 1},   [GB_U16] = {"u16", 2}, [GB_U32] = {"u32", 4},
};

size_t gb_type_size(gb_type type) {
    return types[type].size;
}

const char *gb_type_name(gb_type type) {
    return types[type].name;
}

gb_array gb_matrix(gb_type type, int64_t rows, int64_t cols) {
    return (gb_array){
        .type = type, .rows = rows, .cols = cols, .row_stride = cols, .col_stride = 1};
}

gb_array gb_vector(gb_type type, int64_t length) {
    gb_array vector = gb_matrix(type, length, 1);
    vector.is_vector = true;
    return vector;
}

size_t gb_array_bytes(const gb_array *array) {
    return (size_t)array->rows * (size_t)array->cols * gb_type_size(array->type);
}

bool gb_array_is_dense(const gb_array *array) {
    return (array->cols == 1 || array->col_stride == 1) &&
           (array->rows == 1 || array->row_stride == array->cols);
}

gb_array gb_array_rows(const gb_array *array, int64_t first, int64_t count) {
    gb_array view = *array;
    view.rows = count;
    view.data = (char *)array->data + first * array->row_stride * gb_type_size(array->type);
    return view;
}

/* Inlined with a constant size, so that each copy is one move. */
static inline void gather(const gb_array *array, char *dense, size_t size) {
    for (int64_t row = 0; row < array->rows; row++) {
        const char *source = (const char *)array->data + row * array->row_stride * size;
        for (int64_t col = 0; col < array->cols; col++, dense += size)
            memcpy(dense, source + col * array->col_stride * size, size);
    }
}

static void pack_block(const gb_array *block, char *dense) {
    size_t size = gb_type_size(block->type);
    if (gb_array_is_dense(block))
        memcpy(dense, block->data, gb_array_bytes(block));
    else if (size == 4)
        gather(block, dense, 4);
    else if (size == 8)
        gather(block, dense, 8);
    else
        gather(block, dense, size);
}

void gb_array_pack(const gb_array *array, void *dense) {
    const size_t block_bytes = 256 << 10;
    size_t row_bytes = (size_t)array->cols * gb_type_size(array->type);
    int64_t block_rows = (int64_t)(block_bytes / row_bytes) + 1;
#pragma omp parallel for if (array->rows > 4 * block_rows)
    for (int64_t first = 0; first < array->rows; first += block_rows) {
        gb_array block = gb_array_rows(array, first, gb_min(array->rows - first, block_rows));
        pack_block(&block, (char *)dense + first * row_bytes);
    }
}

double gb_array_at(const gb_array *array, int64_t row, int64_t col) {
    int64_t index = row * array->row_stride + col * array->col_stride;
    switch (array->type) {
    case GB_F32:
        return ((const float *)array->data)[index];
    case GB_F64:
        return ((const double *)array->data)[index];
    case GB_I32:
        return ((const int32_t *)array->data)[index];
    case GB_I64:
        return (double)((const int64_t *)array->data)[index];
    case GB_U8:
        return ((const uint8_t *)array->data)[index];
    case GB_U16:
        return ((const uint16_t *)array->data)[index];
    default:
        return ((const uint32_t *)array->data)[index];
    }
}
